//! `check`: one flag for each grader field, and one answer from standard input.

use std::io::Read;

use clap::{Arg, ArgAction, ArgMatches, Args, Command, FromArgMatches};
use pi_eval::Error;
use pi_eval::grader::{Candidate, FIELDS, FieldKind, Grader, Place, Response, Spec, SpecError};
use pi_eval::report::{CheckReport, ExplainedCheck, Weighed};
use serde_json::Value;

/// The grader's fields that were given.
#[derive(Debug)]
pub struct CheckArgs(Vec<(&'static str, Value)>);

impl Args for CheckArgs {
    fn augment_args(command: Command) -> Command {
        command.args(FIELDS.iter().map(|field| {
            let arg = Arg::new(field.name)
                .long(field.name.replace('_', "-"))
                .help(field.doc)
                .required(field.name == "grader");
            match field.kind {
                FieldKind::List => {
                    arg.value_name("TEXT").allow_hyphen_values(true).action(ArgAction::Append)
                }
                FieldKind::Bool => {
                    arg.value_name("BOOL").num_args(0..=1).default_missing_value("true")
                }
                FieldKind::Json | FieldKind::Graders => arg.value_name("JSON"),
                FieldKind::Number => arg.value_name("NUMBER").allow_hyphen_values(true),
                FieldKind::Text => arg.value_name("TEXT").allow_hyphen_values(true),
            }
        }))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl FromArgMatches for CheckArgs {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let given = FIELDS.iter().filter_map(|field| {
            let mut values = matches.get_many::<String>(field.name)?.cloned();
            let value = if field.kind == FieldKind::List {
                values.collect()
            } else {
                values.next()?.into()
            };
            Some((field.name, value))
        });
        Ok(Self(given.collect()))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|parsed| *self = parsed)
    }
}

pub fn check(CheckArgs(fields): CheckArgs, prompt: &str) -> Result<ExplainedCheck, Error> {
    let invalid = |error: SpecError| Error::usage(error.message, error.remedy);
    let mut spec = Spec::default();
    fields.into_iter().try_for_each(|(field, value)| spec.set(field, value)).map_err(invalid)?;
    let grader = pi_eval::suite::in_sandbox(Grader::new(spec).map_err(invalid)?, ".".as_ref())
        .with_question(prompt);
    pi_eval::require_sandbox(grader.runs_programs())?;
    let mut answer = String::new();
    std::io::stdin().read_to_string(&mut answer).map_err(|error| {
        Error::usage(format!("cannot read the answer: {error}"), "pipe it in as UTF-8")
    })?;
    let (grade, explanation) = grader
        .explain(&Response::text(&answer))
        .map_err(|error| Error::usage(error, "correct the grader; the answer was not judged"))?;
    let weighed = |Candidate { text, sentence, weight, features }| Weighed {
        text,
        sentence,
        weight,
        features,
    };
    Ok(ExplainedCheck {
        grade: CheckReport(grade),
        place: explanation.place.map(Place::words),
        passage: explanation.passage,
        candidates: explanation.candidates.into_iter().map(weighed).collect(),
    })
}
