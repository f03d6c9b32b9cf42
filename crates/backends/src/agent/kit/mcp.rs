//! A config's MCP servers.

use std::collections::BTreeMap;
use std::path::PathBuf;

use pi_eval_config::{Config, digests};
use pi_eval_core::Error;
use pi_eval_core::secrets::{self, holds_a_secret, names_a_secret};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use crate::address::parse_url;
use crate::headers::split_at_variable;
use crate::program::Program;
use crate::{Failure, FailureKind};

/// An MCP server: a program, or an address.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct McpServer {
    /// The program that serves on its standard streams, and its arguments.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub command: Option<McpCommand>,
    /// More arguments.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub args: Vec<String>,
    /// The program's variables. `${NAME}` is one of yours.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub env: BTreeMap<String, String>,
    /// The address of a server that speaks streamable HTTP.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub url: Option<String>,
    /// Headers for that server. `${NAME}` is a variable of yours.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub headers: BTreeMap<String, String>,
}

/// The `command` of an MCP server.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "a list of words, or a program's name with `args` beside it")]
pub enum McpCommand {
    /// The program and its arguments.
    Words(Vec<String>),
    /// The program alone, as the CLIs' own files have it.
    Name(String),
}

#[derive(Debug, Clone)]
pub(crate) struct Server {
    pub name: String,
    pub transport: Transport,
    /// Its variables or its headers, as written.
    values: BTreeMap<String, String>,
    pub identity: Value,
}

#[derive(Debug, Clone)]
pub(crate) enum Transport {
    /// With the user's files that it names.
    Program(Program, Vec<PathBuf>),
    Address(String),
}

impl McpServer {
    /// The program and all its arguments; none for an address.
    pub fn words(&self) -> Vec<String> {
        let first = match &self.command {
            Some(McpCommand::Words(words)) => &words[..],
            Some(McpCommand::Name(name)) => std::slice::from_ref(name),
            None => return Vec::new(),
        };
        [first, &self.args].concat()
    }
}

impl Server {
    /// The name of the server with the tools that a caller lends.
    pub const LENT: &str = "project";

    pub fn lent(url: &str) -> Self {
        let (name, transport) = (Self::LENT.to_owned(), Transport::Address(url.to_owned()));
        Self { name, transport, values: BTreeMap::new(), identity: Value::Null }
    }

    pub(super) fn read<S>(
        config: &Config<S>,
        name: &str,
        server: &McpServer,
    ) -> Result<Self, Error> {
        let invalid = |message: &str, remedy: &str| {
            config.invalid("mcp", format!("the MCP server `{name}` {message}"), remedy)
        };
        if name.is_empty()
            || !name.chars().all(|it| it.is_ascii_alphanumeric() || "-_".contains(it))
        {
            return Err(invalid("has a name that no CLI takes", "use letters, digits, - and _"));
        }
        let mut identity = json!(server);
        let (transport, values) = match (server.words().split_first(), &server.url) {
            (Some((program, arguments)), None) if server.headers.is_empty() => {
                let mut program = Program::new(config, program, arguments);
                let mut files = program.spell_out_files();
                files.extend(
                    Some(program.path.clone())
                        .filter(|it| it.starts_with(&program.dir) && it.is_file()),
                );
                let imported =
                    Vec::from_iter(files.iter().flat_map(|it| pi_eval_process::imports_of(it)));
                let contents = files.iter().chain(&imported).flat_map(|it| digests::of_path(it));
                identity["files"] =
                    digests::of_bytes(String::from_iter(contents).as_bytes()).into();
                (Transport::Program(program, files), &server.env)
            }
            (None, Some(url)) if server.env.is_empty() && server.args.is_empty() => {
                (Transport::Address(parse_url(config, "mcp", url)?.into()), &server.headers)
            }
            _ => {
                let remedy =
                    "give `command` with any `args` and `env`, or `url` with any `headers`";
                return Err(invalid("is not one program or one address", remedy));
            }
        };
        if let Some((key, _)) = values.iter().find(|(key, value)| holds_a_secret(key, value)) {
            let remedy = "put it in an environment variable, and write \"${NAME}\" in its place";
            return Err(invalid(&format!("has a secret in `{key}`"), remedy));
        }
        Ok(Self { name: name.to_owned(), transport, values: values.clone(), identity })
    }

    /// Its variables or its headers, with each `${NAME}` filled in.
    pub fn values(&self) -> Result<BTreeMap<String, String>, Failure> {
        let fill = |(key, written): (&String, &String)| {
            let (mut filled, mut rest) = (String::new(), written.as_str());
            while let Some((before, variable, after)) = split_at_variable(rest) {
                let value = std::env::var(variable).map_err(|_| {
                    let message = format!(
                        "the environment variable {variable}, for the MCP server {}, is not set",
                        self.name
                    );
                    Failure::new(FailureKind::Misconfigured, message)
                })?;
                if names_a_secret(key) {
                    secrets::learn(&value);
                }
                filled.extend([before, &value]);
                rest = after;
            }
            Ok((key.clone(), filled + rest))
        };
        self.values.iter().map(fill).collect()
    }

    /// The servers by name, in the form that the CLIs share. `adapt` is told if one is an address.
    pub fn table(servers: &[Self], adapt: impl Fn(&mut Value, bool)) -> Value {
        let entry = |server: &Self| {
            // No call is made while a variable is unset.
            let values = server.values().unwrap_or_default();
            let mut entry = match &server.transport {
                Transport::Program(it, _) => {
                    json!({"command": it.path.to_string_lossy(), "args": it.arguments, "env": values})
                }
                Transport::Address(url) => json!({"url": url, "headers": values}),
            };
            adapt(&mut entry, matches!(server.transport, Transport::Address(_)));
            (server.name.clone(), entry)
        };
        Map::from_iter(servers.iter().map(entry)).into()
    }
}
