//! Debates, through the real binary.
#![cfg(unix)]

#[path = "../support/mod.rs"]
mod support;

mod backend;
mod commands;
mod durability;
mod language;
mod moderator;
mod real;
mod rules;
mod sources;
mod stage;
mod styles;
mod text;
