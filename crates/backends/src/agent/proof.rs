//! Shows that all in a config's kit reaches the model, and that none of it does without the kit.

use futures_util::future::try_join_all;
use pi_eval_config::Label;
use pi_eval_core::evidence::{Check, Evidence};
use pi_eval_core::text::{clip, quoted};

use super::kit::{Instructions, Kit, Plugin, Server, SettingsFile, Skill};
use super::rehearsal::{Rehearsal, rehearse};
use super::uses::Offer;
use super::{Launcher, Runtime, Stated};
use crate::{Failure, Request};

const SEEN: &str = "in the request, and not in one made without it";

/// A check for each part of the kit, and what the model is offered.
pub(super) async fn prove<R: Runtime>(
    runtime: &R,
    launcher: &Launcher,
    request: &Request,
) -> Result<(Vec<Check>, Offer), Failure> {
    let kit = &launcher.kit;
    let faults = Vec::from_iter(kit.faults.iter().cloned().chain(unreadable_skills(launcher)));
    if kit.is_empty() || !faults.is_empty() {
        return Ok((faults, Offer::default()));
    }
    let less_a_plugin = (0..kit.plugins.len()).map(|index| {
        let mut less = kit.clone();
        less.plugins.remove(index);
        less
    });
    // The empty kit starts the CLI just as a side without these keys does.
    let kits = [kit.clone(), Kit::default()].into_iter().chain(less_a_plugin);
    let heard = try_join_all(kits.map(|kit| rehearse(runtime, launcher, kit, request))).await?;
    let (Rehearsal { tools, stated, text: with }, without) = (&heard[0], &heard[1].text);
    let (with, without) = match (with, without) {
        (Ok(with), Ok(without)) => (with, without),
        (Err(ending), _) | (_, Err(ending)) => {
            return Ok((vec![never_sent(launcher, ending).await], Offer::default()));
        }
    };
    let mut proof =
        Proof { with, without, tools, stated, checks: Vec::new(), offer: Offer::default() };
    kit.instructions.iter().for_each(|instructions| proof.instructions(instructions));
    kit.skills.iter().for_each(|skill| proof.skill(skill, launcher));
    for (plugin, less) in kit.plugins.iter().zip(&heard[2..]) {
        proof.plugin(plugin, less.text.as_ref() != Ok(with));
    }
    for server in &kit.servers {
        proof.server(server, launcher).await;
    }
    kit.settings.iter().for_each(|settings| proof.settings(settings));
    proof.name_tools(kit);
    Ok((proof.checks, proof.offer))
}

fn unreadable_skills(launcher: &Launcher) -> Option<Check> {
    let (kit, readers) = (&launcher.kit, launcher.loading().skill_readers);
    let skill = kit.skills.iter().chain(kit.plugins.iter().flat_map(|it| &it.skills)).next()?;
    let first =
        readers.first().filter(|_| !launcher.tools.iter().any(|it| readers.contains(&&**it)))?;
    let found =
        format!("the model has no tool to read it with (tools: {})", Label::list(&launcher.tools));
    let remedy = format!("add \"{first}\" to `tools`, on both sides of a comparison");
    Some(Check::mismatch("skills", &skill.name, found, remedy))
}

/// The mismatch for a CLI that gave up before its first request.
async fn never_sent(launcher: &Launcher, ending: &str) -> Check {
    let kit = &launcher.kit;
    if let Some(server) =
        kit.servers.iter().find(|it| ending.contains("MCP") && ending.contains(&it.name))
    {
        return dead(server, launcher).await;
    }
    let keys = Vec::from_iter(kit.resolved.keys().map(String::as_str));
    let key = if kit.settings.is_some() { "settings" } else { keys.first().unwrap_or(&"skills") };
    let found = format!("the CLI sends nothing: {ending}");
    Check::mismatch(
        key,
        "to be loaded",
        found,
        format!("correct what {} names", quoted(keys.clone())),
    )
}

async fn dead(server: &Server, launcher: &Launcher) -> Check {
    let found = format!("none of its tools reach the model: {}", launcher.try_out(server).await);
    let remedy = "check that the server starts from any folder, and that it lists a tool";
    Check::mismatch("mcp", &server.name, found, remedy)
}

struct Proof<'a> {
    with: &'a str,
    without: &'a str,
    tools: &'a [String],
    stated: &'a Stated,
    checks: Vec<Check>,
    offer: Offer,
}

impl Proof<'_> {
    fn instructions(&mut self, instructions: &Instructions) {
        let mismatch = |found: &str, remedy| {
            Check::mismatch("instructions", instructions.name(), found, remedy)
        };
        let is_new = |line| self.with.matches(line).count() > self.without.matches(line).count();
        let lost = instructions.lines().find(|(_, line)| !self.with.contains(line));
        self.checks.push(match lost {
            Some((file, line)) => mismatch(
                &format!("the request lacks \"{}\", from {}", clip(line, 60), file.display()),
                "shorten the file, and keep what it imports in or below its own folder",
            ),
            None if instructions.lines().any(|(_, line)| is_new(line)) => {
                Check::passed("instructions", instructions.name(), Evidence::Observed, SEEN)
            }
            None => mismatch("it adds nothing to the request", "write something in it"),
        });
    }

    /// The four CLIs list skills in two ways, and put a plugin's name before those of its skills.
    fn lists(&self, skill: &Skill) -> bool {
        skill.names().iter().any(|name| {
            let listings = |text: &str| {
                let marked = text.match_indices(name.as_str()).filter(|(at, _)| {
                    ["<name>", "\n- ", ":"].iter().any(|before| text[..*at].ends_with(before))
                        && text[at + name.len()..].starts_with(['<', ':', ' ', '\n'])
                });
                marked.count()
            };
            listings(self.with) > listings(self.without)
        })
    }

    fn skill(&mut self, skill: &Skill, launcher: &Launcher) {
        let lacking =
            launcher.loading().skill_tool.filter(|tool| !self.tools.iter().any(|it| it == tool));
        self.checks.push(match lacking {
            Some(tool) => {
                let found = format!("the model has no tool to read it with: {tool} is off");
                Check::mismatch("skills", &skill.name, found, "allow that tool in `settings`")
            }
            None if self.lists(skill) => {
                Check::passed("skills", &skill.name, Evidence::Observed, SEEN)
            }
            None => {
                let remedy = "check that its front matter is valid YAML, with a `name` and a \
                              `description` that are not empty";
                Check::mismatch(
                    "skills",
                    &skill.name,
                    "the CLI leaves it out of the request",
                    remedy,
                )
            }
        });
        self.offer.skills.push(skill.clone());
    }

    fn plugin(&mut self, plugin: &Plugin, changes_the_request: bool) {
        let (key, asked) = (plugin.key, plugin.written.display());
        let (listed, lost): (Vec<_>, Vec<_>) = plugin.skills.iter().partition(|it| self.lists(it));
        let lost = lost.iter().find(|skill| skill.path.starts_with(plugin.path.join("skills")));
        let is_loaded =
            self.stated.plugins.as_ref().map(|loaded| loaded.iter().any(|it| plugin.is_called(it)));
        let silent = plugin.servers.iter().find(|server| self.tools_of(server).next().is_none());
        let complaint = self.stated.plugin_errors.iter().find(|(about, _)| plugin.is_called(about));
        let fault = complaint.map(|(_, said)| said.clone()).or_else(|| plugin.broken_skill());
        let fault = fault
            .or_else(|| (is_loaded == Some(false)).then(|| "the CLI ignores it".to_owned()))
            .or_else(|| lost.map(|skill| format!("its skill {} is not in the request", skill.name)))
            .or_else(|| {
                silent.map(|server| format!("its MCP server {server} gives the model no tool"))
            });
        let remedy = match key {
            "extensions" => {
                "check that it is in this CLI's own format; pi offers its tools only if `tools` lists them"
            }
            _ => "check its manifest and layout against this CLI's own format",
        };
        self.checks.push(match fault {
            Some(found) => Check::mismatch(key, asked, found, remedy),
            None if changes_the_request => Check::passed(key, asked, Evidence::Observed, SEEN),
            None if !plugin.acts_unseen => Check::mismatch(
                key,
                asked,
                "it is ignored: nothing of it reaches the model",
                remedy,
            ),
            None if is_loaded.is_some() => {
                Check::passed(key, asked, Evidence::Resolved, "the CLI loaded its hooks")
            }
            None => Check::unverified(
                key,
                asked,
                "it adds nothing to the request, and the CLI does not say that it loaded",
            ),
        });
        self.offer.skills.extend(listed.into_iter().cloned());
    }

    /// Each of a server's tools: its name in calls, and its own.
    fn tools_of<'s>(&'s self, server: &'s str) -> impl Iterator<Item = (&'s String, &'s str)> {
        let plain = |name: &str| name.replace('-', "_");
        self.tools.iter().filter(|tool| tool.starts_with("mcp_")).filter_map(move |tool| {
            let at = plain(tool).find(&format!("_{}_", plain(server)))?;
            let is_its_own =
                ["mcp", "mcp_"].contains(&&tool[..at]) || tool.starts_with("mcp__plugin_");
            is_its_own.then(|| (tool, tool[at + server.len() + 2..].trim_start_matches('_')))
        })
    }

    async fn server(&mut self, server: &Server, launcher: &Launcher) {
        let tools = Vec::from_iter(self.tools_of(&server.name).map(|(_, own)| own));
        let found = format!("{}: {SEEN}", clip(&tools.join(", "), 80));
        self.checks.push(match tools.is_empty() {
            true => dead(server, launcher).await,
            false => Check::passed("mcp", &server.name, Evidence::Observed, found),
        });
    }

    /// Of two servers such as `docs` and `docs-old`, a tool is that of the longer name.
    fn name_tools(&mut self, kit: &Kit) {
        let of_plugins = kit.plugins.iter().flat_map(|plugin| &plugin.servers);
        let servers = Vec::from_iter(kit.servers.iter().map(|it| &it.name).chain(of_plugins));
        let named = |tool: &String| {
            let own = servers.iter().filter_map(|server| {
                let (_, own) = self.tools_of(server).find(|(called, _)| *called == tool)?;
                Some((server.len(), format!("{server}.{own}")))
            });
            (tool.clone(), own.max().map_or_else(|| tool.clone(), |(_, name)| name))
        };
        self.offer.tools =
            self.tools.iter().filter(|it| it.starts_with("mcp_")).map(named).collect();
    }

    fn settings(&mut self, settings: &SettingsFile) {
        let asked = settings.written.display();
        let mismatch = |found| Check::mismatch("settings", &asked, found, "correct the file");
        self.checks.push(match (&self.stated.settings_error, &self.stated.settings) {
            (Some(said), _) => mismatch(format!("the CLI rejects it: {said}")),
            _ if settings.values.as_object().is_none_or(|it| it.is_empty()) => {
                mismatch("it sets nothing".to_owned())
            }
            (_, Some(in_force)) if settings.is_part_of(in_force) => Check::passed(
                "settings",
                &asked,
                Evidence::Resolved,
                "the CLI lists them as in force",
            ),
            (_, Some(_)) => mismatch("the CLI does not list all of it as in force".to_owned()),
            (_, None) => Check::passed(
                "settings",
                &asked,
                Evidence::Accepted,
                "the CLI checks the file, and takes it",
            ),
        });
    }
}
