//! Calls that belong to no suite and go to no store, such as a review or a turn of a debate.

use std::sync::Arc;

use rust_decimal::Decimal;

use pi_eval_backends::{Backend, Config};
use pi_eval_core::{Error, Spend};

use crate::Concurrency;
use crate::call::{AnyBackend, Client, Composite, Line, Shared};

/// Opens [`Line`]s that share one budget and one limit on calls in flight.
pub struct Exchange(Arc<Shared>);

impl Exchange {
    /// `budget` is the most to spend, in USD.
    pub fn new(concurrency: usize, budget: Option<Decimal>) -> Self {
        Self(Shared::new(Concurrency::Fixed(concurrency), budget))
    }

    /// A line to the back end that a live config names.
    pub fn open(&self, config: &Config) -> Result<Line, Error> {
        self.connect(config, pi_eval_backends::build(config)?)
    }

    /// A line to a back end of your own. This refuses a budget that could not be kept.
    pub fn connect(&self, config: &Config, backend: Box<dyn Backend>) -> Result<Line, Error> {
        self.line(config, AnyBackend::Single(backend))
    }

    /// The same, for a back end that calls other configs.
    pub fn compose(&self, config: &Config, backend: Box<dyn Composite>) -> Result<Line, Error> {
        self.line(config, AnyBackend::Composite(backend))
    }

    fn line(&self, config: &Config, backend: AnyBackend) -> Result<Line, Error> {
        let client = Client::new(config, backend, &[], self.0.clone())?;
        if self.0.meter.left().is_some() {
            client.can_keep_a_budget(false)?;
        }
        Ok(Line(client))
    }

    /// What all its lines have spent so far.
    pub fn spend(&self) -> Spend {
        self.0.meter.spend()
    }
}
