//! Tools that run in this process, and an MCP server that lends them to an agent CLI.

use std::hash::{BuildHasher, RandomState};
use std::io;

use futures_util::StreamExt;
use futures_util::future::BoxFuture;
use futures_util::stream::FuturesUnordered;
use pi_eval_core::{Error, Tool, ToolUse};
use serde_json::{Value, json};
use tokio::net::{TcpListener, TcpStream};

use crate::loopback::{receive, respond};

/// Runs the tools that a request offers.
pub trait Toolbox: Sync {
    /// What the model is told: the result, or why its call failed. The outer error stops the run.
    /// Only tools that are on offer are asked for, and only with an object of arguments.
    fn run<'a>(&'a self, call: &'a ToolUse)
    -> BoxFuture<'a, Result<Result<String, String>, Error>>;
}

/// An MCP server on a loopback port.
pub struct ToolServer {
    listener: TcpListener,
    /// Any user of this machine can reach the port, so the path cannot be guessed.
    path: String,
    url: String,
}

impl ToolServer {
    /// Takes a free port.
    pub async fn bind() -> Result<Self, Error> {
        let listener = TcpListener::bind("127.0.0.1:0").await.map_err(no_port)?;
        let random = || RandomState::new().hash_one(0);
        let path = format!("/{:016x}{:016x}", random(), random());
        let url = format!("http://{}{path}", listener.local_addr().map_err(no_port)?);
        Ok(Self { listener, path, url })
    }

    /// Its address, for [`Request::tool_server`](crate::Request::tool_server).
    pub fn url(&self) -> &str {
        &self.url
    }

    /// Serves until it has answered `most` calls of a tool.
    pub async fn serve(
        &self,
        tools: &[Tool],
        toolbox: &dyn Toolbox,
        most: u32,
    ) -> Result<(), Error> {
        let (mut open, mut calls) = (FuturesUnordered::new(), 0);
        while calls < most {
            tokio::select! {
                accepted = self.listener.accept() => {
                    open.push(self.exchange(accepted.map_err(no_port)?.0, tools, toolbox));
                }
                Some(was_a_call) = open.next() => calls += u32::from(was_a_call?),
            }
        }
        Ok(())
    }

    /// Answers one request, and says whether it called a tool.
    async fn exchange(
        &self,
        mut stream: TcpStream,
        tools: &[Tool],
        toolbox: &dyn Toolbox,
    ) -> Result<bool, Error> {
        let Ok((line, body)) = receive(&mut stream).await else { return Ok(false) };
        let message: Value = serde_json::from_slice(&body).unwrap_or_default();
        let (status, answer) = match Vec::from_iter(line.split(' '))[..] {
            ["POST", path, _] if path == self.path && message["id"].is_null() => {
                ("202 Accepted", None)
            }
            ["POST", path, _] if path == self.path => {
                ("200 OK", Some(answer(&message, tools, toolbox).await?.to_string()))
            }
            [_, path, _] if path == self.path => ("405 Method Not Allowed", None),
            _ => ("404 Not Found", None),
        };
        // A client that has left needs no answer.
        let _ = respond(stream, status, answer.as_deref().unwrap_or_default()).await;
        Ok(answer.is_some() && message["method"] == "tools/call")
    }
}

async fn answer(message: &Value, tools: &[Tool], toolbox: &dyn Toolbox) -> Result<Value, Error> {
    let (id, given) = (&message["id"], &message["params"]);
    let result = match message["method"].as_str().unwrap_or_default() {
        "initialize" => json!({
            "protocolVersion": given["protocolVersion"],
            "capabilities": {"tools": {}},
            "serverInfo": {"name": "pi-eval", "version": env!("CARGO_PKG_VERSION")},
        }),
        "ping" => json!({}),
        "tools/list" => {
            let listed = |Tool { name, description, parameters }: &Tool| {
                let description = description.as_deref().unwrap_or_default();
                json!({"name": name, "description": description, "inputSchema": parameters})
            };
            json!({"tools": Value::from_iter(tools.iter().map(listed))})
        }
        "tools/call" => {
            let told = match tools.iter().find(|tool| given["name"] == *tool.name) {
                Some(Tool { name, .. }) => {
                    let arguments =
                        given["arguments"].as_object().cloned().unwrap_or_default().into();
                    toolbox
                        .run(&ToolUse { name: name.clone(), arguments, ..Default::default() })
                        .await?
                }
                None => Err("there is no such tool".to_owned()),
            };
            let (Ok(text) | Err(text)) = &told;
            json!({"content": [{"type": "text", "text": text}], "isError": told.is_err()})
        }
        _ => {
            let error = json!({"code": -32601, "message": "Method not found"});
            return Ok(json!({"jsonrpc": "2.0", "id": id, "error": error}));
        }
    };
    Ok(json!({"jsonrpc": "2.0", "id": id, "result": result}))
}

fn no_port(error: io::Error) -> Error {
    Error::usage(format!("cannot listen on 127.0.0.1: {error}"), "allow loopback connections")
}
