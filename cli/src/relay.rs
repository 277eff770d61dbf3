//! Passes the deploy command's output on, so that progress lines can be put between its lines and never inside one.
//!
//! This is done only where standard error is not a terminal. A command that found a pipe in place of its terminal would
//! stop using colours and asking questions.

use std::fs::File;
use std::io::{IsTerminal, PipeWriter, Read};
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::fs::MetadataExt;
use std::process::{Command, Stdio};

use tokio::io::AsyncReadExt;
use tokio::net::unix::pipe::Receiver;

use crate::view::View;

/// The most that a pipe can hold on Linux, and so the most that a command can have left in it.
const PIPE_CAPACITY: u64 = 1024 * 1024;

pub struct Relay(Receiver);

/// Whether standard output and standard error lead to the same file or pipe.
fn outputs_are_joined() -> bool {
    let identity = |stream: BorrowedFd<'_>| {
        let metadata = File::from(stream.try_clone_to_owned().ok()?).metadata().ok()?;
        Some((metadata.dev(), metadata.ino()))
    };
    identity(std::io::stdout().as_fd()) == identity(std::io::stderr().as_fd())
}

impl Relay {
    /// Directs the command's output. With `spare_stdout` all of it goes to standard error, so that standard output
    /// holds only our JSON document. Returns `None` if the command keeps the terminal.
    pub fn connect(command: &mut tokio::process::Command, spare_stdout: bool) -> std::io::Result<Option<Self>> {
        if std::io::stderr().is_terminal() {
            if spare_stdout {
                command.stdout(std::io::stderr());
            }
            return Ok(None);
        }
        let (reader, writer): (_, PipeWriter) = std::io::pipe()?;
        // Both streams share one pipe, which keeps their lines in order.
        if spare_stdout || outputs_are_joined() {
            command.stdout(writer.try_clone()?);
        }
        command.stderr(writer);
        Ok(Some(Self(Receiver::from_owned_fd(reader.into())?)))
    }

    /// Passes the output on for as long as this future is polled.
    pub async fn pass_on<T>(&mut self, view: &View) -> T {
        let mut buffer = vec![0; 16 * 1024];
        while let Ok(length @ 1..) = self.0.read(&mut buffer).await {
            view.pass_on(buffer.get(..length).unwrap_or_default());
        }
        std::future::pending().await
    }

    /// Passes on what is left after the command's exit. If a background process of the command still holds the pipe,
    /// `cat` takes over, so that the process can go on writing after deploywatch has exited.
    pub fn finish(self, view: &View) -> std::io::Result<()> {
        let (pipe, mut rest) = (File::from(self.0.into_nonblocking_fd()?), Vec::new());
        let read = (&pipe).take(PIPE_CAPACITY).read_to_end(&mut rest);
        view.pass_on(&rest);
        if read.is_ok_and(|length| (length as u64) < PIPE_CAPACITY) {
            return Ok(());
        }
        let pipe = Receiver::from_file(pipe)?.into_blocking_fd()?;
        Command::new("cat").stdin(pipe).stdout(std::io::stderr()).stderr(Stdio::null()).spawn().map(drop)
    }
}
