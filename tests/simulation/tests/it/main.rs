#![allow(clippy::unwrap_used, clippy::panic, clippy::indexing_slicing)]

mod behind;
mod brief;
mod chaos;
mod codedeploy;
mod commands;
mod crowds;
mod discovery;
mod evidence;
mod operator;
mod oracle;
mod outlasting;
mod parsers;
mod races;
mod released;
mod releases;
mod seeds;
mod slow;
mod stories;
mod why;
