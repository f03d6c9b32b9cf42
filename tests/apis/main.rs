//! The model APIs, their costs and their batches, through the real binary.

#[path = "../support/mod.rs"]
mod support;

mod batch;
mod batch_service;
mod cost;
mod faults;
mod keys;
mod llama;
mod mock;
mod servers;
mod settings;
mod vendors;
mod wire;
