//! Back ends that answer by calling other configs.

use std::ops::Deref;

use pi_eval_backends::{Backend, Request};

use super::{Estimate, Line};

/// A back end that makes all its calls through [`Line`]s. The run's budget and concurrency apply to
/// those calls, not to its own.
pub trait Composite: Backend {
    /// Its lines, of which there is at least one.
    fn lines(&self) -> &[Line];

    /// The same, for the runner to put under its limits.
    fn lines_mut(&mut self) -> &mut [Line];

    /// The most that its lines would call and spend for this request.
    fn estimate(&self, request: &Request) -> Estimate;
}

/// Its own methods take a composite's lines into account, and stand before those of [`Backend`].
pub(crate) enum AnyBackend {
    Single(Box<dyn Backend>),
    Composite(Box<dyn Composite>),
}

impl Deref for AnyBackend {
    type Target = dyn Backend;

    fn deref(&self) -> &Self::Target {
        match self {
            Self::Single(backend) => &**backend,
            Self::Composite(backend) => &**backend,
        }
    }
}

impl AnyBackend {
    pub fn lines(&self) -> &[Line] {
        if let Self::Composite(it) = self { it.lines() } else { &[] }
    }

    pub fn lines_mut(&mut self) -> &mut [Line] {
        if let Self::Composite(it) = self { it.lines_mut() } else { &mut [] }
    }

    pub fn estimate(&self, request: &Request) -> Option<Estimate> {
        if let Self::Composite(it) = self { Some(it.estimate(request)) } else { None }
    }

    pub fn changes_unseen(&self) -> bool {
        self.deref().changes_unseen() || self.parts().any(Self::changes_unseen)
    }

    pub fn runs_beside_its_config(&self) -> bool {
        match self {
            Self::Single(it) => it.runs_beside_its_config(),
            Self::Composite(_) => {
                self.parts().filter(|it| it.changes_unseen()).all(Self::runs_beside_its_config)
            }
        }
    }

    pub fn is_unbounded(&self) -> bool {
        matches!(self, Self::Composite(_)) || self.deref().is_unbounded()
    }

    fn parts(&self) -> impl Iterator<Item = &Self> {
        self.lines().iter().map(|line| &line.0.backend)
    }
}
