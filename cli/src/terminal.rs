//! Fits text to a terminal, and redraws it there.

use console::Term;
use deploywatch_core::prose::Tone;
use deploywatch_core::text;

use crate::output::{Line, style};
use crate::sensitive;

/// A frame is erased row by row. If it were erased at once from the top row, tmux would copy it to its scrollback at
/// every redraw.
const ERASE_ROW_ABOVE: &str = "\r\x1b[A\x1b[2K";

/// The width of standard output, if it is a terminal.
pub fn width() -> Option<usize> {
    Term::stdout().size_checked().map(|(_, width)| width.into())
}

/// Whether a person is watching `term`, so that it can be redrawn.
pub fn is_live(term: &Term) -> bool {
    let set = |name: &str| std::env::var(name).unwrap_or_default();
    term.is_term() && set("TERM") != "dumb" && matches!(set("CI").as_str(), "" | "false")
}

/// Shortens a line so that it does not wrap in a terminal of this width.
pub fn fit(line: &str, width: usize) -> String {
    console::truncate_str(&text::line(&sensitive::hide(line)), width.saturating_sub(1).max(1), "…").into_owned()
}

/// On a terminal, breaks long lines between words, and keeps their indentation.
pub fn wrapped(lines: Vec<Line>) -> Vec<Line> {
    let Some(width) = width() else { return lines };
    lines.into_iter().flat_map(|line| wrap(line, width)).collect()
}

fn wrap((tone, line): Line, width: usize) -> Vec<Line> {
    let words = line.trim_start();
    let indent = " ".repeat(line.len() - words.len());
    let deeper = format!("{indent}  ");
    let options = textwrap::Options::new(if tone == Tone::Verbatim { usize::MAX } else { width });
    let options = options.break_words(false).word_splitter(textwrap::WordSplitter::NoHyphenation);
    let parts = textwrap::wrap(words, options.initial_indent(&indent).subsequent_indent(&deeper));
    parts.into_iter().map(|part| (tone, part.into())).collect()
}

/// Lines on a terminal that are replaced whenever they are drawn again.
#[derive(Default)]
pub struct Frame {
    /// The widths of the lines, as last drawn.
    drawn: Vec<usize>,
}

impl Frame {
    /// The text that replaces the last frame on `term` with `lines`, which must fit it. It is one string, so that the
    /// frame does not flicker.
    pub fn draw(&mut self, term: &Term, lines: Vec<Line>) -> String {
        // If the terminal has become narrower, the last frame's lines have wrapped and take more rows.
        let width = usize::from(term.size().1).max(1);
        let rows: usize = self.drawn.drain(..).map(|drawn| drawn.div_ceil(width).max(1)).sum();
        let mut screen = ERASE_ROW_ABOVE.repeat(rows);
        for (tone, line) in lines {
            self.drawn.push(console::measure_text_width(&line));
            let style = if matches!(term.target(), console::TermTarget::Stderr) {
                style(tone).for_stderr()
            } else {
                style(tone)
            };
            screen += &format!("{}\n", style.apply_to(line));
        }
        screen
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn wrapping_keeps_the_indentation_and_leaves_links_and_commands_whole() {
        let parts =
            |tone, line: &str| wrap((tone, line.into()), 16).into_iter().map(|(_, part)| part).collect::<Vec<_>>();
        assert_eq!(parts(Tone::Plain, "  the container has exited"), ["  the container", "    has exited"]);
        assert_eq!(parts(Tone::Quiet, "    https://example.com/a-long-path"), ["    https://example.com/a-long-path"]);
        assert_eq!(parts(Tone::Verbatim, "  aws ecs list-clusters"), ["  aws ecs list-clusters"]);
        assert_eq!(parts(Tone::Plain, ""), [""]);
    }
}
