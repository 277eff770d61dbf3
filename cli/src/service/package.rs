//! `service package`, and finding the functions' code for it and for `service deploy`.

use deploywatch_core::prose::Tone;
use deploywatch_install::code::{Architecture, Code};
use deploywatch_install::template;

use super::steps;
use crate::args::Global;
use crate::args::service::{self as args, Package};
use crate::stop::Stop;
use crate::{connect, output};

/// Reads the zips that `--zips` names, or else those that the archive has beside this program. `default` is the
/// architecture to use if no flag gives one.
pub fn code(args: &args::Code, default: Option<Architecture>) -> Result<Code, Stop> {
    let wanted = args.architecture.or(default);
    if let Some(folder) = &args.zips {
        return Ok(Code::read(folder, wanted)?);
    }
    let architecture = wanted.unwrap_or(Architecture::X86_64);
    let program = std::env::current_exe().and_then(|path| path.canonicalize());
    let program = program.map_err(|error| format!("cannot find this program's folder, so give --zips: {error}"))?;
    let folder = program.with_file_name("functions").join(architecture.to_string());
    if !folder.is_dir() {
        let folder = folder.display();
        return Err(format!(
            "the functions' code is not in {folder}: run the deploywatch in an unpacked archive, or give --zips"
        )
        .into());
    }
    Ok(Code::read(&folder, Some(architecture))?)
}

pub async fn package(global: &Global, args: &Package) -> Result<u8, Stop> {
    let text = if args.member { template::MEMBER.into() } else { upload(global, args).await? };
    match &args.output {
        Some(path) => {
            std::fs::write(path, text).map_err(|error| format!("cannot write {}: {error}", path.display()))?
        }
        None => output::raw(&text),
    }
    Ok(0)
}

/// Uploads the code, and returns the template that points at it.
async fn upload(global: &Global, args: &Package) -> Result<String, Stop> {
    let code = code(&args.code, None)?;
    let (site, connection) = connect::to_site(global).await?;
    output::notes(&[steps::heading(&site, &connection)]);
    let bucket = match &args.bucket {
        Some(name) => site.bucket(name),
        None => {
            site.check_name()?;
            let (bucket, keys) = site.code_bucket().await?;
            if keys.is_none() {
                bucket.create().await?;
            }
            bucket
        }
    };
    bucket.upload(&code).await?;
    output::note(Tone::Plain, &format!("The functions for {} are in the bucket {}.", code.architecture, bucket.name));
    Ok(template::packaged(&code, &bucket.name)?)
}
