//! The functions' zips on disk.

use std::io::{Cursor, Read};
use std::path::Path;

use sha2::{Digest, Sha256};

use crate::Error;

pub const FUNCTIONS: [&str; 4] = ["ingest", "probe", "notify", "gate"];
/// The largest zip that Lambda's API takes.
const MAX_BYTES: u64 = 50 * 1024 * 1024;

/// A processor architecture, as Lambda spells it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::EnumString)]
pub enum Architecture {
    #[strum(serialize = "x86_64")]
    X86_64,
    #[strum(serialize = "arm64")]
    Arm64,
}

/// The code of one function.
pub struct Zip {
    pub function: &'static str,
    pub bytes: Vec<u8>,
}

/// The code of all the functions.
pub struct Code {
    pub architecture: Architecture,
    pub zips: Vec<Zip>,
}

impl Zip {
    /// The S3 key. It holds the code's hash, because CloudFormation updates a function only if its key changes.
    pub fn key(&self) -> String {
        let hash: String = Sha256::digest(&self.bytes).iter().map(|byte| format!("{byte:02x}")).collect();
        format!("{}-{hash}.zip", self.function)
    }

    /// Whether `key` has the form of [`Self::key`].
    pub(crate) fn is_key(key: &str) -> bool {
        let parts = key.strip_suffix(".zip").and_then(|stem| stem.split_once('-'));
        parts.is_some_and(|(function, hash)| FUNCTIONS.contains(&function) && hash.len() == 64)
    }

    /// The hash as Lambda gives it in `CodeSha256`.
    pub(crate) fn code_sha256(&self) -> String {
        aws_smithy_types::base64::encode(Sha256::digest(&self.bytes))
    }

    fn read(path: &Path, function: &'static str) -> Result<(Self, Architecture), Box<dyn std::error::Error>> {
        if path.metadata()?.len() > MAX_BYTES {
            return Err("it is over 50 MB, which is Lambda's limit".into());
        }
        let (bytes, mut header) = (std::fs::read(path)?, [0; 20]);
        zip::ZipArchive::new(Cursor::new(&bytes))?.by_name("bootstrap")?.read_exact(&mut header)?;
        // An ELF header gives the processor in bytes 18 and 19.
        let architecture = match header {
            [0x7f, b'E', b'L', b'F', .., 62, 0] => Architecture::X86_64,
            [0x7f, b'E', b'L', b'F', .., 183, 0] => Architecture::Arm64,
            _ => return Err("its bootstrap is not a Linux program for x86-64 or arm64".into()),
        };
        Ok((Self { function, bytes }, architecture))
    }
}

impl Code {
    /// Reads `FUNCTION/bootstrap.zip` for each function, as cargo-lambda lays them out. All must be built for one
    /// architecture, and for `wanted` if that is given, because Lambda accepts any zip and fails only when it is run.
    pub fn read(folder: &Path, mut wanted: Option<Architecture>) -> Result<Self, Error> {
        let mut zips = Vec::new();
        for function in FUNCTIONS {
            let path = folder.join(function).join("bootstrap.zip");
            let unusable = |why: String| Error::Input(format!("cannot use {}: {why}", path.display()));
            let (zip, built_for) = Zip::read(&path, function).map_err(|error| unusable(error.to_string()))?;
            let needed = *wanted.get_or_insert(built_for);
            if built_for != needed {
                return Err(unusable(format!("it is built for {built_for}, but the service is to run on {needed}")));
            }
            zips.push(zip);
        }
        Ok(Self { architecture: wanted.unwrap_or(Architecture::X86_64), zips })
    }
}
