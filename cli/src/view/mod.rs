//! Progress, on standard error: a live frame on a terminal, and elsewhere one line per change.
//!
//! While `run`'s command is writing too, a terminal gets only a status line, and a log gets lines between the command's.

mod frame;
mod log;
mod status_line;

use std::io::Write;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use console::Term;
use deploywatch_core::prose::Tone;
use deploywatch_core::waiter::{Answer, Waiter};
use deploywatch_core::{Report, Resource, Time};

use self::status_line::StatusLine;
use crate::output::{self, Line};
use crate::terminal::{self, Frame};

const FRAME: Duration = Duration::from_millis(125);
/// How often a line is logged when nothing changes. CI systems end a job that prints nothing for some minutes.
const HEARTBEAT: Duration = Duration::from_secs(60);

#[derive(Clone, Copy, PartialEq, Eq)]
enum Mode {
    /// Shows only failed reads. A command that makes a single look needs no other progress.
    TroublesOnly,
    Log,
    Live,
}

pub struct View {
    mode: Mode,
    began: Instant,
    board: Mutex<Board>,
}

#[derive(Default)]
struct Board {
    rows: Vec<Waiter>,
    frame: Frame,
    /// The time on AWS's clock at one instant.
    clock: Option<(Time, Instant)>,
    /// When the last line was logged.
    spoke: Duration,
    command: Option<Command>,
}

/// What keeps progress out of the output of a command that is running.
#[derive(Default)]
struct Command {
    status_line: StatusLine,
    /// Whether the command has written part of a line.
    is_mid_line: bool,
    /// The lines that wait for the end of that line.
    held: Vec<Line>,
}

/// The newest report on a waiter's deployment.
fn report_of(waiter: &Waiter) -> Option<&Report> {
    waiter.answer.as_ref().map(|answer| &answer.report).or(waiter.progress.as_ref())
}

impl View {
    pub fn open() -> Self {
        Self { mode: if terminal::is_live(&Term::stderr()) { Mode::Live } else { Mode::Log }, ..Self::troubles_only() }
    }

    pub fn troubles_only() -> Self {
        Self { mode: Mode::TroublesOnly, began: Instant::now(), board: Mutex::default() }
    }

    fn board(&self) -> MutexGuard<'_, Board> {
        self.board.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Sets the waiters to show. They must be new, because their registration time is taken as the present time in AWS.
    /// If they are shown already, their progress is kept, so that it is not logged again.
    pub fn begin(&self, rows: Vec<Waiter>) {
        let mut board = self.board();
        board.clock = rows.first().map(|new| (new.registered, Instant::now()));
        if !board.rows.iter().map(|row| &row.id).eq(rows.iter().map(|row| &row.id)) {
            board.rows = rows;
        }
    }

    pub fn begin_command(&self) {
        self.board().command = Some(Command::default());
    }

    /// Writes the command's output, and the lines that were waiting for a line of it to end.
    pub fn pass_on(&self, bytes: &[u8]) {
        let mut board = self.board();
        let Some(command) = &mut board.command else { return };
        let (lines, rest) = bytes.split_at(bytes.iter().rposition(|byte| *byte == b'\n').map_or(0, |last| last + 1));
        if !lines.is_empty() {
            let _ = std::io::stderr().write_all(lines);
            output::notes(&std::mem::take(&mut command.held));
            command.is_mid_line = false;
        }
        let _ = std::io::stderr().write_all(rest);
        command.is_mid_line |= !rest.is_empty();
    }

    pub fn end_command(&self) {
        let Some(mut command) = self.board().command.take() else { return };
        let _ = Term::stderr().write_str(&(command.status_line.erase() + if command.is_mid_line { "\n" } else { "" }));
        output::notes(&command.held);
    }

    pub fn progress(&self, row: usize, waiter: &Waiter) {
        self.change(row, |shown| shown.clone_from(waiter));
    }

    pub fn answer(&self, row: usize, answer: &Answer) {
        self.change(row, |shown| shown.answer = Some(answer.clone()));
    }

    fn change(&self, row: usize, change: impl FnOnce(&mut Waiter)) {
        let mut board = self.board();
        let (several, now) = (board.rows.len() > 1, board.now());
        let Some(shown) = board.rows.get_mut(row) else { return };
        let before = shown.clone();
        change(shown);
        let is_logged = match self.mode {
            Mode::Log => true,
            Mode::TroublesOnly => shown.trouble().is_some() && shown.answer.is_none(),
            Mode::Live => false,
        };
        let lines = if is_logged { log::changes(&before, shown, several, now) } else { Vec::new() };
        lines.iter().for_each(|(tone, line)| self.say(&mut board, *tone, line));
    }

    fn say(&self, board: &mut Board, tone: Tone, line: &str) {
        board.spoke = self.began.elapsed();
        let line = format!("[{}] {line}", frame::clock(board.spoke));
        match &mut board.command {
            // The command writes to a terminal directly, so it is not known where its lines end.
            Some(command) if command.is_mid_line || Term::stderr().is_term() => command.held.push((tone, line)),
            _ => output::note(tone, &line),
        }
    }

    /// Prints a permanent line above the live frame.
    pub fn note(&self, line: &str) {
        let mut board = self.board();
        if self.mode != Mode::TroublesOnly {
            board.draw(Vec::new());
            self.say(&mut board, Tone::Warning, line);
        }
    }

    pub fn reports(&self) -> Vec<Report> {
        self.board().rows.iter().filter_map(report_of).cloned().collect()
    }

    /// The resources that are still awaited, and for which no operation has appeared.
    pub fn unfound(&self) -> Vec<Resource> {
        let unfound = |row: &&Waiter| {
            row.answer.is_none()
                && row.ask.release.is_none()
                && row.progress.as_ref().is_some_and(|p| p.started_at.is_none())
        };
        self.board().rows.iter().filter(unfound).map(|row| row.ask.resource.clone()).collect()
    }

    /// Redraws the view for as long as this future is polled.
    pub async fn animate<T>(&self) -> T {
        loop {
            tokio::time::sleep(FRAME).await;
            let (mut board, elapsed) = (self.board(), self.began.elapsed());
            let now = board.now();
            if let (Mode::Live, Board { rows, command: Some(command), .. }) = (self.mode, &mut *board) {
                let (height, width) = Term::stderr().size();
                if let Some((tone, line)) = frame::status(rows, elapsed, now, width.into()).filter(|_| height > 2) {
                    let line = output::style(tone).for_stderr().reverse().apply_to(line).to_string();
                    let _ = Term::stderr().write_str(&command.status_line.draw(line, height));
                }
            } else if self.mode == Mode::Live {
                let (height, width) = Term::stderr().size();
                let lines = frame::draw(&board.rows, elapsed, now, width.into(), height.into());
                board.draw(lines);
            } else if self.mode == Mode::Log && elapsed.saturating_sub(board.spoke) >= HEARTBEAT {
                let line = log::heartbeat(&board.rows, now);
                self.say(&mut board, Tone::Quiet, &line);
            }
        }
    }

    /// Erases the live frame, and returns the last state of each waiter.
    pub fn close(&self) -> Vec<Waiter> {
        let mut board = self.board();
        board.draw(Vec::new());
        std::mem::take(&mut board.rows)
    }
}

impl Board {
    /// Replaces the live frame with `lines`.
    fn draw(&mut self, lines: Vec<Line>) {
        let _ = Term::stderr().write_str(&self.frame.draw(&Term::stderr(), lines));
    }

    /// The present time on AWS's clock, which the reports' times are on.
    fn now(&self) -> Time {
        self.clock.map(|(time, instant)| time + instant.elapsed()).unwrap_or_default()
    }
}

#[cfg(test)]
mod tests;
