//! Starts a runtime in a scratch folder, with a key, and without the variables that would change its replies.

use std::env;
use std::net::SocketAddr;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use pi_eval_config::keys::{Claims, ProgramSettings, Prompting};
use pi_eval_config::{Config, Label};
use pi_eval_core::evidence::Resolved;
use pi_eval_core::secrets::{Scope, redact};
use pi_eval_core::{Error, Thinking};
use reqwest::Url;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tokio::process::Command;

use super::kit::{Kit, KitSettings, Loading, Server, Transport};
use super::scratch::Scratch;
use super::uses::Offer;
use crate::address::{key_env, parse_url, read_key};
use crate::confinement::{Confinement, Shown, pass_on};
use crate::folder::WorkingCopy;
use crate::program::{Output, Program};
use crate::{Failure, FailureKind, Request};

/// For a server that needs no key. The runtimes do not start without one.
const PLACEHOLDER_KEY: &str = "no-key";
const INSPECTION_LIMIT: Duration = Duration::from_secs(60);
/// MCP servers may have to be downloaded first.
const REHEARSAL_LIMIT: Duration = Duration::from_secs(180);
const SERVER_TRIAL: Duration = Duration::from_secs(5);

/// What every agent CLI takes.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct AgentSettings {
    /// What is said to run.
    #[serde(flatten)]
    pub claims: Claims,
    /// What is added to each task.
    #[serde(flatten)]
    pub prompting: Prompting,
    /// The program, and what it may use.
    #[serde(flatten)]
    pub program: ProgramSettings,
    /// The API's address, such as `http://127.0.0.1:8080/v1`.
    pub base_url: Option<String>,
    /// What it loads.
    #[serde(flatten)]
    pub kit: KitSettings,
    /// The most model calls for one reply. An agent that is still calling tools then has failed.
    pub max_turns: Option<u32>,
}

/// What sets one runtime apart. Lists of variables hold the starts of their names.
pub(crate) struct Profile {
    pub program: &'static str,
    /// Its tools on a workspace task, unless the config names others. Sorted.
    pub coding_tools: &'static [&'static str],
    /// Whether its login files can name commands, so that a confined agent must not change them.
    pub login_runs_commands: bool,
    /// The thinking levels that it can ask for.
    pub levels: &'static [Thinking],
    /// The variables that it reads, which are withheld from it.
    pub own_variables: &'static [&'static str],
    /// Those among them that log it in. They pass unless the config brings a server or a key.
    pub login_variables: &'static [&'static str],
    /// Those that also choose who serves the model, and so are part of the config's identity.
    pub route_variables: &'static [&'static str],
    /// The variable in which its users name a server.
    pub address_variable: Option<&'static str>,
    /// The variable from which it reads a key.
    pub key_variable: &'static str,
    pub loading: Loading,
}

#[derive(Clone)]
pub(crate) struct Launcher {
    pub program: Program,
    pub settings: AgentSettings,
    /// Empty if the runtime chooses.
    pub model: String,
    /// The names of the tools to turn on, sorted.
    pub tools: Vec<String>,
    /// The server, unless it is the runtime's own choice.
    pub server: Option<String>,
    pub timeout: Duration,
    /// Set if the config is for workspace tasks.
    pub confinement: Option<Confinement>,
    pub kit: Kit,
    /// Whether the server is a port of our own, with no model behind it.
    pub is_rehearsal: bool,
    /// Whether the kit has [`Server::LENT`].
    pub borrows_tools: bool,
    offer: Arc<OnceLock<Offer>>,
    profile: &'static Profile,
    key_env: Option<String>,
}

impl Launcher {
    pub fn new(
        config: &Config<AgentSettings>,
        profile: &'static Profile,
        kit: Kit,
    ) -> Result<Self, Error> {
        let settings = config.settings.clone();
        let model = settings.claims.model.clone().filter(|model| !model.trim().is_empty());
        let model = model.or_else(|| config.runtime_chooses_model().then(String::new));
        let mut program = match settings.program.command.as_deref().and_then(<[_]>::split_first) {
            Some((name, arguments)) => Program::new(config, name, arguments),
            None => Program::new(config, profile.program, &[]),
        };
        let shown = Shown::Listed(kit.files());
        let mut confinement =
            Confinement::of(&config.with(settings.program.clone()), &mut program, shown)?;
        confinement.iter_mut().for_each(|it| it.hide(&kit.hidden()));
        for server in &kit.servers {
            if let (Some(it), Transport::Program(_, files)) = (&mut confinement, &server.transport)
            {
                it.show_scripts(files);
            }
        }
        let usual = profile.coding_tools.iter().filter(|_| confinement.is_some());
        let usual = usual.map(|&tool| tool.to_owned()).collect();
        Ok(Self {
            program,
            confinement,
            model: model.ok_or_else(|| config.lacks("model", "\"my-model\""))?,
            tools: Label::of(&settings.claims).tools.unwrap_or(usual),
            server: server(config, profile)?.map(|url| url.as_str().trim_end_matches('/').into()),
            timeout: config.time_limit("timeout", settings.program.timeout, 1800.0)?,
            key_env: key_env(config, settings.program.api_key_env.as_deref())?,
            profile,
            settings,
            kit,
            is_rehearsal: false,
            borrows_tools: false,
            offer: Arc::default(),
        })
    }

    /// The same with another `kit`, pointed at `address`, and with no key or login.
    pub fn rehearsing(&self, address: SocketAddr, kit: Kit) -> Self {
        let (mut settings, server) = (self.settings.clone(), Some(format!("http://{address}")));
        settings.base_url.clone_from(&server);
        let (timeout, is_rehearsal) = (REHEARSAL_LIMIT, true);
        Self { settings, server, kit, timeout, is_rehearsal, key_env: None, ..self.clone() }
    }

    /// The same, with the tools of the server at `url` too.
    pub fn borrowing(&self, url: &str) -> Self {
        let mut launcher = Self { borrows_tools: true, ..self.clone() };
        launcher.kit.servers.push(Server::lent(url));
        launcher
    }

    pub fn loading(&self) -> &'static Loading {
        &self.profile.loading
    }

    /// The skills and MCP tools that preflight saw in the request.
    pub fn offer(&self) -> &Offer {
        static NONE: Offer = Offer { skills: Vec::new(), tools: Vec::new() };
        self.offer.get().unwrap_or(&NONE)
    }

    pub fn set_offer(&self, offer: Offer) {
        self.offer.get_or_init(|| offer);
    }

    /// The config's tools, and the one that opens its skills.
    pub fn tools_with_skills(&self) -> Vec<&str> {
        let own = self.tools.iter().map(String::as_str);
        let opener = self
            .loading()
            .skill_tool
            .filter(|it| self.kit.has_skills && !self.tools.iter().any(|own| own == it));
        own.chain(opener).collect()
    }

    /// The lower of the config's limit and the task's.
    pub fn max_turns(&self, request: &Request) -> Option<u32> {
        self.settings.max_turns.into_iter().chain(request.max_turns).min()
    }

    /// The arguments that ask for `model`; none if the runtime chooses.
    pub fn model_flag(model: &str) -> impl Iterator<Item = &str> {
        ["--model", model].into_iter().filter(move |_| !model.is_empty())
    }

    /// Whether the user's own login applies. It never goes to a server that a config names.
    pub fn uses_login(&self) -> bool {
        self.key_env.is_none() && self.settings.base_url.is_none()
    }

    /// The folder in which the user's own copy of the runtime keeps its files.
    pub fn users_folder(&self, variable: &str, below_home: &str) -> PathBuf {
        let named = env::var_os(variable).filter(|folder| !folder.is_empty()).map(PathBuf::from);
        let folder = named.unwrap_or_else(|| env::home_dir().unwrap_or_default().join(below_home));
        std::path::absolute(&folder).unwrap_or(folder)
    }

    /// Fails if the config names a key that is not set. Only a call needs it.
    pub fn require_key(&self) -> Result<(), Failure> {
        self.kit.servers.iter().try_for_each(|server| server.values().map(drop))?;
        self.key_env.as_deref().map_or(Ok(()), |name| read_key(name).map(drop))
    }

    /// The settings that are not the config's own words.
    pub fn resolved(&self) -> Resolved {
        let server = self.server.as_ref().map(|url| url.replacen("//localhost", "//127.0.0.1", 1));
        let routes = variables(self.profile.route_variables).filter(|_| self.uses_login());
        let mut routes: Vec<_> = routes.collect();
        routes.sort();
        let mut resolved =
            Resolved::from_iter(self.confinement.iter().flat_map(Confinement::resolved));
        resolved.extend(server.map(|url| ("base_url".to_owned(), url.into())));
        resolved.extend(self.kit.resolved.clone());
        for (setting, names) in [("route", routes), ("tools", self.tools.clone())] {
            resolved.extend((!names.is_empty()).then(|| (setting.to_owned(), names.into())));
        }
        resolved
    }

    /// A new scratch folder, and the program set to run in it once `furnish` has done its part.
    pub fn prepare(
        &self,
        copy: Option<&WorkingCopy>,
        furnish: impl FnOnce(&mut Scratch, &mut Command) -> std::io::Result<()>,
    ) -> Result<(Scratch, Command), Failure> {
        let prepared = Scratch::new().and_then(|mut scratch| {
            let mut command = self.command(&scratch);
            copy.map(|copy| command.current_dir(copy.path()));
            furnish(&mut scratch, &mut command)?;
            Ok((scratch, command))
        });
        let (scratch, command) = prepared.map_err(|error| {
            let what = format!("needs a folder in {}: {error}", env::temp_dir().display());
            self.program.failure(FailureKind::Misconfigured, what)
        })?;
        let command =
            self.confine(&scratch, command, copy).map_err(|e| self.program.cannot_start(&e))?;
        Ok((scratch, command))
    }

    /// A login stays writable where that is safe: a token that is refreshed must be saved.
    fn confine(
        &self,
        scratch: &Scratch,
        command: Command,
        copy: Option<&WorkingCopy>,
    ) -> std::io::Result<Command> {
        let Some(confinement) = &self.confinement else { return Ok(command) };
        let named = self.login_variables().into_iter().filter_map(env::var_os).map(PathBuf::from);
        confinement.confine(command, scratch.root(), copy, |view| {
            named.filter(|it| it.is_absolute() && it.is_file()).for_each(|file| view.read(&file));
            for login in scratch.logins() {
                if self.profile.login_runs_commands { view.read(login) } else { view.write(login) }
            }
        })
    }

    /// The names of our variables that log it in, if the user's own login applies.
    fn login_variables(&self) -> Vec<String> {
        let starts = [self.profile.login_variables, self.profile.route_variables].concat();
        variables(&starts).filter(|_| self.uses_login()).collect()
    }

    fn command(&self, scratch: &Scratch) -> Command {
        let profile = self.profile;
        let mut command = self.program.command();
        command.current_dir(scratch.workspace()).env("TMPDIR", scratch.temporary());
        let passing = self.login_variables();
        pass_on(&mut command, &passing);
        for name in variables(profile.own_variables).filter(|name| !passing.contains(name)) {
            command.env_remove(name);
        }
        if !self.uses_login() {
            let key = self.key_env.as_deref().and_then(|name| read_key(name).ok());
            command.env(profile.key_variable, key.as_deref().unwrap_or(PLACEHOLDER_KEY));
        }
        command.envs(profile.address_variable.zip(self.server.as_ref()));
        let calls_us = self.is_rehearsal || self.borrows_tools;
        for (name, twin) in [("NO_PROXY", "no_proxy"), ("no_proxy", "NO_PROXY")] {
            let hosts = match env::var(name).or_else(|_| env::var(twin)) {
                Ok(all) if all == "*" => all,
                Ok(others) => format!("127.0.0.1,{others}"),
                Err(_) => "127.0.0.1".to_owned(),
            };
            command.envs(calls_us.then_some((name, hosts)));
        }
        command
    }

    /// Runs a prepared command to its end. If the time is over first, `heard` has what it printed.
    pub async fn run(
        &self,
        scratch: &Scratch,
        command: Command,
        input: &str,
        heard: &mut Vec<u8>,
    ) -> Result<Output, Failure> {
        let run = self.program.run_into(command, Some(scratch.root()), input, heard);
        let output = self.program.within(self.timeout, run).await;
        scratch.learn_logins();
        output
    }

    /// What becomes of an MCP server that is started by itself. The CLIs say only that it failed.
    pub async fn try_out(&self, server: &Server) -> String {
        let program = match &server.transport {
            Transport::Program(program, _) => program,
            Transport::Address(url) => return format!("the CLI got none from {url}"),
        };
        let alone = Self { program: program.clone(), timeout: SERVER_TRIAL, ..self.clone() };
        let trial = async {
            let values = server.values()?;
            let (scratch, command) = alone.prepare(None, |_, command| {
                command.envs(values);
                Ok(())
            })?;
            alone.run(&scratch, command, "", &mut Vec::new()).await
        };
        match trial.await {
            Ok(output) => format!("started alone, it {}", output.ending()),
            Err(failure) if failure.kind == FailureKind::TimedOut => {
                "it starts, and lists none".to_owned()
            }
            Err(failure) => failure.message,
        }
    }

    /// What the program prints when asked about itself. `isolate` points it at the scratch home.
    pub async fn ask(
        &self,
        arguments: &[&str],
        isolate: fn(&Scratch, &mut Command),
    ) -> Result<String, Failure> {
        let (scratch, command) = self.prepare(None, |scratch, command| {
            isolate(scratch, command.args(arguments));
            Ok(())
        })?;
        let output = self.program.run(command, Some(scratch.root()), "").await?;
        match output.status.success() {
            true => Ok(output.stdout.trim().to_owned()),
            false => Err(self.program.failure(FailureKind::Misconfigured, output.ending())),
        }
    }

    /// Questions the runtime, with no model call, before the run and its event loop exist.
    pub fn inspect<S, T>(
        &self,
        config: &Config<S>,
        questions: impl Future<Output = Result<T, Failure>>,
    ) -> Result<T, Error> {
        let runtime = crate::system::runtime()?;
        runtime.block_on(self.program.within(INSPECTION_LIMIT, questions)).map_err(|failure| {
            let message = redact(&failure.message, Scope::Message);
            let remedy = format!(
                "check `model`, and that {} is installed; command = [\"PATH\"] names another copy",
                self.profile.program
            );
            config.invalid("command", message, remedy)
        })
    }
}

fn server(config: &Config<AgentSettings>, profile: &Profile) -> Result<Option<Url>, Error> {
    let from_env = |name| Some((name, env::var(name).ok().filter(|url| !url.trim().is_empty())?));
    let written = config.settings.base_url.clone().map(|url| ("base_url", url));
    let written = written.or_else(|| from_env(profile.address_variable?));
    written.map(|(key, url)| parse_url(config, key, &url)).transpose()
}

/// The variables in our environment whose names start with one of `starts`.
pub(super) fn variables(starts: &[&str]) -> impl Iterator<Item = String> {
    let names = env::vars_os().filter_map(|(name, _)| name.into_string().ok());
    names.filter(|name| starts.iter().any(|start| name.starts_with(start)))
}
