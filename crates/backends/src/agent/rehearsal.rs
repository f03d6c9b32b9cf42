//! Runs a CLI against a port of our own, to read the request that it would send to a model.

use std::io;

use pi_eval_core::pattern;
use regex::Regex;
use serde_json::Value;
use tokio::net::{TcpListener, TcpStream};

use super::events::{items, text};
use super::kit::Kit;
use super::{Launcher, Runtime, Stated, Taken};
use crate::loopback::{receive, respond};
use crate::{Failure, FailureKind, Request};

/// The fields that hold what a model reads, in any of the four APIs.
const READ: [&str; 6] = ["text", "content", "name", "description", "instructions", "system"];

/// No CLI waits to try again after a 400.
const REFUSAL: &str =
    r#"{"error":{"type":"invalid_request_error","code":400,"message":"a rehearsal"}}"#;

pattern!(SCRATCH_FOLDER: Regex = r"pi-eval-[0-9A-Za-z]{6}");

/// What a CLI would send.
#[derive(Debug)]
pub(super) struct Rehearsal {
    /// All that the model would read; or how the CLI ended, if it sent nothing.
    pub text: Result<String, String>,
    /// The tools on offer, by the names that the model calls them.
    pub tools: Vec<String>,
    pub stated: Stated,
}

/// Starts the CLI as `launcher` would with this `kit`. It costs nothing and needs no login.
pub(super) async fn rehearse<R: Runtime>(
    runtime: &R,
    launcher: &Launcher,
    kit: Kit,
    request: &Request,
) -> Result<Rehearsal, Failure> {
    let no_port = |error: io::Error| {
        Failure::new(FailureKind::Misconfigured, format!("cannot listen on 127.0.0.1: {error}"))
    };
    let listener = TcpListener::bind("127.0.0.1:0").await.map_err(no_port)?;
    let launcher = launcher.rehearsing(listener.local_addr().map_err(no_port)?, kit);
    let mut longest = Vec::new();
    let Taken { reply, stated, .. } = tokio::select! {
        taken = runtime.turn(&launcher, request, None) => taken?,
        error = listen(listener, &mut longest) => return Err(no_port(error)),
    };
    let body: Value = serde_json::from_slice(&longest).unwrap_or_default();
    let (mut read, mut tools) = (String::new(), Vec::new());
    gather(&body, &mut read, &mut tools);
    let text = match reply {
        _ if body.is_object() => Ok(SCRATCH_FOLDER.replace_all(&read, "").into_owned()),
        Ok(_) => Err("it answered with no request to the server that it was given".to_owned()),
        Err(failure) => Err(failure.message),
    };
    Ok(Rehearsal { text, tools, stated })
}

/// Keeps the longest request: a CLI may also make small calls of its own, as for a title.
async fn listen(listener: TcpListener, longest: &mut Vec<u8>) -> io::Error {
    loop {
        let body = match listener.accept().await {
            Ok((stream, _)) => refuse(stream).await.unwrap_or_default(),
            Err(error) => return error,
        };
        if body.len() > longest.len() {
            *longest = body;
        }
    }
}

/// Reads one request, refuses it, and returns its body.
async fn refuse(mut stream: TcpStream) -> io::Result<Vec<u8>> {
    let (_, body) = receive(&mut stream).await?;
    respond(stream, "400 Bad Request", REFUSAL).await?;
    Ok(body)
}

fn gather(value: &Value, read: &mut String, tools: &mut Vec<String>) {
    items(value).iter().for_each(|item| gather(item, read, tools));
    for (key, field) in value.as_object().into_iter().flatten() {
        if READ.contains(&&**key) && field.is_string() {
            read.extend([text(field), "\n"]);
        } else if key == "tools" {
            name_tools(field, "", tools);
            gather(field, read, &mut Vec::new());
        } else {
            gather(field, read, tools);
        }
    }
}

fn name_tools(definitions: &Value, namespace: &str, names: &mut Vec<String>) {
    for tool in items(definitions) {
        let own = [&tool["name"], &tool["function"]["name"], &tool["type"]];
        let own = own.into_iter().find_map(Value::as_str).unwrap_or_default();
        match tool.get("tools").or(tool.get("functionDeclarations")) {
            Some(group) => name_tools(group, own, names),
            None => names.push(qualified(namespace, own)),
        }
    }
}

/// A tool's name, after its namespace if that is an MCP server's.
pub(super) fn qualified(namespace: &str, name: &str) -> String {
    if namespace.starts_with("mcp_") { format!("{namespace}__{name}") } else { name.to_owned() }
}
