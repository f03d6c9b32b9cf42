//! The model APIs, their costs and their batches, through the real binary.

#[path = "../support/mod.rs"]
mod support;

mod batch;
mod batch_service;
mod cost;
mod dialogues;
mod faults;
mod images;
mod keys;
mod llama;
mod mock;
mod replay;
mod retrieval;
mod servers;
mod settings;
mod tool_programs;
mod vendors;
mod wire;
