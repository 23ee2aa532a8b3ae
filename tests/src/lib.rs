//! Support code for the tests.
#[cfg(test)]
mod command;
mod engine;
#[cfg(test)]
mod modules;
pub mod differential;
#[cfg(test)]
mod expressions;
pub mod fixture;
#[cfg(test)]
mod functions;
