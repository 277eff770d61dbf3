#![allow(clippy::unwrap_used, clippy::panic, clippy::indexing_slicing, clippy::string_slice)]

mod behind;
mod brief;
mod chaos;
mod children;
mod codedeploy;
mod commands;
mod common;
mod crowds;
mod discovery;
mod evidence;
mod generate;
mod layout;
mod manual;
mod operator;
mod oracle;
mod outlasting;
mod parsers;
mod races;
mod reference;
mod released;
mod releases;
mod seeds;
mod slow;
mod stories;
mod why;
