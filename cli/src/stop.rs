//! The two ways in which a command ends without a result.

use deploywatch_core::{Exit, ReadError};
use deploywatch_engine::Error;
use serde_json::json;

use crate::output;

#[derive(Debug)]
pub enum Stop {
    /// Bad usage or input.
    Usage(String),
    CannotObserve(String),
}

impl Stop {
    /// Prints the reason, and returns the exit code.
    pub fn report(&self, json: bool) -> u8 {
        let (Self::Usage(message) | Self::CannotObserve(message)) = self;
        output::error(message);
        match self {
            Self::Usage(_) => Exit::USAGE,
            Self::CannotObserve(_) => {
                if json {
                    output::json(&json!({"schema_version": 1, "error": message}));
                }
                Exit::CannotObserve.code()
            }
        }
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
