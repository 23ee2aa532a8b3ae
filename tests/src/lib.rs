//! Support code for the tests.
#[cfg(test)]
mod command;
pub mod differential;
#[cfg(test)]
mod engine;
#[cfg(test)]
mod expressions;
pub mod fixture;
#[cfg(test)]
mod functions;
#[cfg(test)]
mod lints;
#[cfg(test)]
mod modules;
#[cfg(test)]
mod tftest;
