//! What the HTML pages share. A page is one file, which runs no script and loads nothing.

use std::path::Path;

use deploywatch_core::prose::Tone;
use deploywatch_core::text;

use crate::output;

const STYLE: &str = include_str!("page.css");

pub fn escape(words: &str) -> String {
    text::line(words).replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}

/// Writes a page. `title` is text, and `body` is HTML.
pub fn write(path: &Path, title: &str, body: &str) -> Result<(), String> {
    let title = escape(title);
    let page = format!(
        "<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n<meta name=\"viewport\" content=\"width=device-width\">\n\
         <meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src 'unsafe-inline'\">\n\
         <title>{title}</title>\n<style>\n{STYLE}</style>\n<h1>{title}</h1>\n{body}</html>\n"
    );
    std::fs::write(path, page).map_err(|error| format!("cannot write {}: {error}", path.display()))?;
    output::note(Tone::Plain, &format!("Wrote {}", path.display()));
    Ok(())
}
