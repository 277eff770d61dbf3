//! Progress on a terminal that the deploy command is writing to. The last row is taken out of the scrolling region, so
//! the command's output never meets it.

const SAVE_CURSOR: &str = "\x1b7";
const RESTORE_CURSOR: &str = "\x1b8";
/// Moves down a row and up again. On the last row that scrolls, which frees the row.
const MAKE_ROOM: &str = "\x1bD\x1b[A";

#[derive(Default)]
pub struct StatusLine {
    /// The terminal's height and the text, as last drawn.
    drawn: Option<(u16, String)>,
}

impl StatusLine {
    /// The terminal codes that show `text`, which must fit one row. They leave the cursor where the command has it.
    pub fn draw(&mut self, text: String, height: u16) -> String {
        let earlier = self.drawn.replace((height, text.clone()));
        let room = match earlier {
            Some(earlier) if earlier == (height, text.clone()) => return String::new(),
            Some((earlier, _)) if earlier == height => "",
            _ => MAKE_ROOM,
        };
        let last_scrolling = height.saturating_sub(1);
        format!("{room}{SAVE_CURSOR}\x1b[1;{last_scrolling}r\x1b[{height};1H\x1b[2K{text}{RESTORE_CURSOR}")
    }

    /// The terminal codes that give the last row back.
    pub fn erase(&mut self) -> String {
        let codes = |(height, _)| format!("{SAVE_CURSOR}\x1b[r\x1b[{height};1H\x1b[2K{RESTORE_CURSOR}");
        self.drawn.take().map(codes).unwrap_or_default()
    }
}
