//! Scripted speakers, written from what the manual says of prompts.

use std::process::Child;
use std::time::{Duration, Instant};

use serde_json::Value;

use crate::support::chat::{self, Chat};
use crate::support::server::{Request, Server};
use crate::support::{Ran, Scratch};

/// What a speaker is asked. Probes and colleagues have round 0.
#[derive(Debug, Clone, Default)]
pub struct Cue {
    pub name: String,
    pub round: usize,
    pub turn: String,
    pub prompt: String,
}

impl Cue {
    pub fn of(prompt: &str) -> Self {
        let between = |start, end| Some(prompt.split_once(start)?.1.split_once(end)?.0.to_owned());
        let round = between(". Round ", " of").and_then(|round| round.parse().ok()).unwrap_or(0);
        let (name, turn) = (between("You are ", ","), between("turn: ", "."));
        Self {
            name: name.unwrap_or_default(),
            round,
            turn: turn.unwrap_or_default(),
            prompt: prompt.into(),
        }
    }

    /// A word that only this turn has.
    pub fn mark(&self) -> String {
        format!("{}{}{}x", self.name, self.turn.replace(' ', ""), self.round)
    }

    /// A turn that is new, keeps to every format, and gives no reason to stop.
    pub fn healthy(&self) -> String {
        let (mark, confidence) = (self.mark(), 3 + self.round % 2 * 4);
        match &*self.turn {
            "" => "OK".to_owned(),
            "research" => "NONE".to_owned(),
            "last report" | "conclusion" => {
                format!("{mark}\nAGREED: a{mark}\nUNRESOLVED: u{mark}\nGAVE WAY: g{mark}")
            }
            _ => format!(
                "Said {mark} p{mark} q{mark}.\nOPEN: o{mark}\nCONCEDE: c{mark}\nCHANGE: w{mark}\n\
                 CONFIDENCE: 0.{confidence}\nDISAGREE: d{mark}"
            ),
        }
    }
}

/// A project with the speakers `arc`, `bay` and `cog`. Each call costs $0.00012.
pub struct Stage {
    pub files: Scratch,
    pub server: Server,
}

pub const PRICED: &str = "max_tokens = 20\nprice = { input = 1, output = 1 }";
pub const TWO: &str = "debate Tolls --with arc --with bay --out d";

impl Stage {
    pub fn new(script: impl Fn(&Cue) -> String + Send + Sync + 'static) -> Self {
        Self::with(move |cue, chat| {
            chat.text = if cue.round == 0 { "OK".into() } else { script(cue) }
        })
    }

    pub fn with(script: impl Fn(&Cue, &mut Chat) + Send + Sync + 'static) -> Self {
        let server = chat::serve(move |request| {
            let (cue, mut chat) = (cue_of(&request.body), Chat::right(request));
            chat.text = cue.healthy();
            script(&cue, &mut chat);
            chat.stream()
        });
        let files = Scratch::with_sums(6);
        for name in ["arc", "bay", "cog"] {
            files.chat_config(name, &server.url, name, PRICED);
        }
        Self { files, server }
    }

    /// Runs a debate between `arc` and `bay` in the folder `d`.
    #[track_caller]
    pub fn debate(&self, flags: &str) -> Value {
        self.files.json(&format!("{TWO} {flags}"), 0)
    }

    pub fn spawn(&self, line: &str) -> Child {
        self.files.command(&Vec::from_iter(line.split_whitespace())).spawn().unwrap()
    }

    /// Every call to a model.
    pub fn calls(&self) -> Vec<Request> {
        self.server.requests().into_iter().filter(|request| request.method == "POST").collect()
    }

    /// All that the speakers were asked, but for probes and colleagues.
    pub fn cues(&self) -> Vec<Cue> {
        let requests = self.calls();
        requests.iter().map(|request| cue_of(&request.body)).filter(|cue| cue.round > 0).collect()
    }

    pub fn prompt(&self, mark: &str) -> String {
        self.cues().into_iter().rfind(|cue| cue.mark() == mark).expect(mark).prompt
    }

    pub fn turns(&self) -> Vec<Value> {
        self.files.json("debate transcript d", 0)["turns"].as_array().unwrap().clone()
    }

    pub fn transcript(&self) -> String {
        std::fs::read_to_string(self.files.path("d/transcript.md")).unwrap_or_default()
    }

    pub fn edit(&self, file: &str, from: &str, to: &str) {
        self.files.write(file, &self.files.read(file).replace(from, to));
    }
}

fn cue_of(body: &Value) -> Cue {
    Cue::of(body["messages"].as_array().unwrap().last().unwrap()["content"].as_str().unwrap())
}

pub fn finished(child: Child) -> Ran {
    child.wait_with_output().unwrap().into()
}

#[track_caller]
pub fn wait_until(holds: impl Fn() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(120);
    while !holds() {
        assert!(Instant::now() < deadline, "it never came");
        std::thread::sleep(Duration::from_millis(2));
    }
}
