//! The ways in which a command ends without a result.

use std::fmt;

use deploywatch_core::{Exit, ReadError};
use deploywatch_engine::Error;
use nix::sys::signal::Signal;
use serde_json::json;

use crate::{output, sensitive, signals};

#[derive(Debug)]
pub enum Stop {
    /// Bad usage or input.
    Usage(String),
    CannotObserve(String),
    /// A signal arrived before there was anything to report.
    Interrupted(Signal),
}

impl Stop {
    /// Prints the reason, and returns the exit code.
    pub fn report(&self, json: bool) -> u8 {
        output::error(&self.to_string());
        match self {
            Self::Usage(_) => Exit::USAGE,
            Self::CannotObserve(message) => {
                if json {
                    output::json(&json!({"schema_version": 1, "error": sensitive::hide(message)}));
                }
                Exit::CannotObserve.code()
            }
            Self::Interrupted(signal) => signals::exit_code(*signal),
        }
    }
}

impl fmt::Display for Stop {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Usage(message) | Self::CannotObserve(message) => f.write_str(message),
            Self::Interrupted(signal) => write!(f, "interrupted by {signal}"),
        }
    }
}

impl From<Signal> for Stop {
    fn from(signal: Signal) -> Self {
        Self::Interrupted(signal)
    }
}

impl From<String> for Stop {
    fn from(message: String) -> Self {
        Self::Usage(message)
    }
}

impl From<&str> for Stop {
    fn from(message: &str) -> Self {
        Self::Usage(message.into())
    }
}

impl From<ReadError> for Stop {
    fn from(error: ReadError) -> Self {
        Self::CannotObserve(error.to_string())
    }
}

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Self::CannotObserve(error.to_string())
    }
}

impl From<deploywatch_live::Error> for Stop {
    fn from(error: deploywatch_live::Error) -> Self {
        match error {
            deploywatch_live::Error::Input(message) => Self::Usage(message),
            deploywatch_live::Error::Aws(error) => error.into(),
        }
    }
}
