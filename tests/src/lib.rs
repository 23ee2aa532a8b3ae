//! Support code for the tests.
#[cfg(test)]
mod command;
mod engine;
#[cfg(test)]
mod modules;
