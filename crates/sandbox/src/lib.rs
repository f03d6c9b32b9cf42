//! Runs untrusted programs for pi-eval, in a sandbox that the system provides.

#![warn(missing_docs)]
