//! Tests against outside data and real servers. `.ci/run` supplies those, and runs these.

#[path = "../support/mod.rs"]
mod support;

mod llama;
mod mock;
mod ollama;
mod published;
