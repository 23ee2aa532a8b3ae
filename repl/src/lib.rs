//! The `hclvm` command line.
