//! Debates between models, checked and measured.

#![warn(missing_docs)]
