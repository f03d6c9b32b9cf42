//! Gates and a review loop for coding agents.

#![warn(missing_docs)]
