//! Personas, and how they are chosen.

use std::path::Path;

use pi_eval_core::Error;
use serde::{Deserialize, Serialize};

use crate::catalog::{self, PERSONAS, VERSION, Validate, first_broken};
use crate::text::terms::term_set;

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Persona {
    #[serde(default = "catalog::version")]
    version: u32,
    pub name: String,
    description: String,
    /// Words for the topics that it suits.
    #[serde(default)]
    interests: String,
    #[serde(default)]
    traits: Traits,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields, default)]
struct Traits {
    evidence: f64,
    challenge: f64,
    concession: f64,
    invention: f64,
}

impl Default for Traits {
    fn default() -> Self {
        Self { evidence: 0.5, challenge: 0.5, concession: 0.5, invention: 0.5 }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Trait {
    Evidence,
    Challenge,
    Concession,
    Invention,
    Any,
}

impl Persona {
    fn weights(&self) -> [(Trait, &'static str, f64); 4] {
        let Traits { evidence, challenge, concession, invention } = self.traits;
        [
            (Trait::Evidence, "citing evidence", evidence),
            (Trait::Challenge, "attacking weak points", challenge),
            (Trait::Concession, "granting good points", concession),
            (Trait::Invention, "new ideas", invention),
        ]
    }

    /// What a speaker is told of it.
    pub fn brief(&self) -> String {
        let mut weights = self.weights();
        weights.sort_by(|a, b| b.2.total_cmp(&a.2));
        let weights = weights.map(|(_, habit, weight)| format!("{habit} {weight}")).join(", ");
        format!("Your persona: {}. {} Weights: {weights}.", self.name, self.description.trim())
    }

    /// How well it suits this topic and this seat, and how much it adds to those `seated`.
    pub fn fit(&self, topic: &str, wanted: Trait, seated: &[Self]) -> f64 {
        let interest = term_set(&self.interests).intersection(&term_set(topic)).count().min(2);
        let strength = self.weights().iter().find(|(own, ..)| *own == wanted).map_or(0.0, |w| w.2);
        let distance = |other: &Self| {
            let pairs = self.weights().into_iter().zip(other.weights());
            pairs.map(|(a, b)| (a.2 - b.2).abs()).sum::<f64>() / 4.0
        };
        interest as f64 + 2.0 * strength + seated.iter().map(distance).fold(1.0, f64::min)
    }
}

impl Validate for Persona {
    fn fault(&self) -> Option<(&'static str, String)> {
        let in_range = self.weights().iter().all(|(.., weight)| (0.0..=1.0).contains(weight));
        first_broken([
            (self.version == VERSION, "version", format!("must be {VERSION}")),
            (!self.name.trim().is_empty(), "name", "must not be empty".into()),
            (in_range, "traits", "must each be from 0 to 1".into()),
        ])
    }
}

/// The personas that a debate can draw on.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct PersonaPool {
    named: Vec<Persona>,
    others: Vec<Persona>,
}

impl PersonaPool {
    pub fn load(names: &[String], dir: &Path) -> Result<Self, Error> {
        let mut named: Vec<Persona> = Vec::new();
        for name in names {
            let persona: Persona = PERSONAS.load(name, dir)?;
            if named.iter().any(|other| other.name == persona.name) {
                let message = format!("two speakers have the persona `{}`", persona.name);
                return Err(Error::usage(message, "rename one: they would share a memory"));
            }
            named.push(persona);
        }
        let others = PERSONAS.names().filter(|name| named.iter().all(|own| own.name != *name));
        let others = others.map(|name| PERSONAS.load(name, dir)).collect::<Result<_, _>>()?;
        Ok(Self { named, others })
    }

    pub fn len(&self) -> usize {
        self.named.len() + self.others.len()
    }

    /// The personas by seat, and those left to be asked as colleagues. `wanted` is by seat too.
    pub fn seat(&self, topic: &str, wanted: &[Trait]) -> (Vec<Persona>, Vec<Persona>) {
        let Self { named: mut seated, mut others } = self.clone();
        while let Some(wanted) = wanted.get(seated.len())
            && let Some(best) = fittest(&others, topic, *wanted, &seated)
        {
            seated.push(others.remove(best));
        }
        (seated, others)
    }
}

/// The place of the persona that fits best; of equals, the first.
pub(crate) fn fittest(
    among: &[Persona],
    topic: &str,
    wanted: Trait,
    seated: &[Persona],
) -> Option<usize> {
    let fits = among.iter().map(|persona| persona.fit(topic, wanted, seated)).enumerate();
    fits.rev().max_by(|a, b| a.1.total_cmp(&b.1)).map(|(place, _)| place)
}
