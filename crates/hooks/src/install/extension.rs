//! pi has no hooks in its settings, so it gets an extension.

use pi_eval_core::Diagnostic;
use serde_json::Value;

use super::handlers::{self, MISSING, Purpose, REFUSED};
use super::{InstalledHooks, Location, Program, files};
use crate::Host;

const SOURCE: &str = include_str!("pi-eval-gate.ts");
const SIGNATURE: &str = "// Written by `pi-eval gate install pi`";
const PROGRAM: &str = "const PROGRAM = ";

fn source(program: &Program) -> String {
    let line = |program: &str| format!("{PROGRAM}{};", Value::from(program));
    let source = SOURCE.replacen("{MISSING}", MISSING, 1).replacen("{REFUSED}", REFUSED, 1);
    source.replacen(&line("pi-eval"), &line(program.name()), 1)
}

pub fn install(location: &Location, program: &Program) -> Result<bool, Diagnostic> {
    let (path, wanted) = (location.path(), source(program));
    match files::read(&path)? {
        Some(text) if text == wanted => Ok(false),
        Some(text) if !text.contains(SIGNATURE) => Err(Diagnostic::new(
            "broken",
            format!("{}: this file is not pi-eval's", path.display()),
            "give it another name",
        )),
        _ => files::write(&path, &wanted).map(|()| true),
    }
}

pub fn uninstall(location: &Location) -> Result<bool, Diagnostic> {
    let removed = found(location)?.map(|_| files::remove(&location.path(), &location.folder));
    removed.transpose().map(|removed| removed.is_some())
}

pub fn found(location: &Location) -> Result<Option<InstalledHooks>, Diagnostic> {
    Ok(files::read(&location.path())?.filter(|text| text.contains(SIGNATURE)).map(|text| {
        let literal = text.split_once(PROGRAM).and_then(|(_, rest)| rest.lines().next());
        let program = literal.and_then(|it| serde_json::from_str(it.trim_end_matches(';')).ok());
        let program = Program::named(program.unwrap_or_default());
        InstalledHooks {
            missing: vec![],
            altered: Vec::from_iter((text != source(&program)).then_some("the extension")),
            command: Some(handlers::command(Host::Pi, Purpose::Tool, &program)),
            program,
        }
    }))
}
