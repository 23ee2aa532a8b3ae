//! Support code for the tests.
#[cfg(test)]
mod command;
