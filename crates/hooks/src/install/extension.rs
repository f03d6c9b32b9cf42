//! pi has no hooks in its settings, so it gets an extension.

use pi_eval_core::Error;
use serde_json::Value;

use super::wiring::{self, Duty};
use super::{Found, Place, files};
use crate::Host;

const SOURCE: &str = include_str!("pi-eval-gate.ts");
const SIGNATURE: &str = "// Written by `pi-eval gate install pi`";
const PROGRAM: &str = "const PROGRAM = ";

fn source(program: &str) -> String {
    let line = |program: &str| format!("{PROGRAM}{};", Value::from(program));
    SOURCE.replacen(&line("pi-eval"), &line(program), 1)
}

pub fn install(place: &Place, program: &str) -> Result<bool, Error> {
    let (path, wanted) = (place.path(), source(program));
    match files::read(&path)? {
        Some(text) if text == wanted => Ok(false),
        Some(text) if !text.contains(SIGNATURE) => Err(Error::usage(
            format!("{}: this file is not pi-eval's", path.display()),
            "give it another name",
        )),
        _ => files::write(&path, &wanted).map(|()| true),
    }
}

pub fn uninstall(place: &Place) -> Result<bool, Error> {
    let removed = found(place)?.map(|_| files::remove(&place.path(), &place.folder));
    removed.transpose().map(|removed| removed.is_some())
}

pub fn found(place: &Place) -> Result<Option<Found>, Error> {
    Ok(files::read(&place.path())?.filter(|text| text.contains(SIGNATURE)).map(|text| {
        let literal = text.split_once(PROGRAM).and_then(|(_, rest)| rest.lines().next());
        let program = literal.and_then(|it| serde_json::from_str(it.trim_end_matches(';')).ok());
        let program: String = program.unwrap_or_default();
        Found {
            missing: vec![],
            altered: Vec::from_iter((text != source(&program)).then_some("the extension")),
            command: Some(wiring::command(Host::Pi, Duty::Tool, &program)),
            program,
        }
    }))
}
