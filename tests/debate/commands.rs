//! The moderator, and the user's own programs.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use serde_json::json;

use crate::stage::{Cue, Stage, TWO, finished, wait_until};
use crate::support::server::{Response, Server};
use crate::support::{Ran, Scratch};

/// A stage on which bay's second turn waits until the flag is set.
fn held() -> (Stage, Arc<AtomicBool>) {
    let released = Arc::new(AtomicBool::new(false));
    let flag = released.clone();
    let stage = Stage::new(move |cue| {
        wait_until(|| cue.mark() != "bayspeak2x" || flag.load(SeqCst));
        cue.healthy()
    });
    (stage, released)
}

#[test]
fn a_running_debate_is_watched_told_and_stopped_from_another_process() {
    let (stage, released) = held();
    let running = stage.spawn(&format!("{TWO} --style pingpong --rounds 4"));
    wait_until(|| stage.cues().len() == 4);
    let files = &stage.files;
    assert!(stage.transcript().contains("arcspeak2x"));
    assert_eq!(files.json("debate status d", 0)["state"], "running");
    files.run("debate resume d").exits(2).says("already running");
    files.run("debate synthesize d").exits(0).says("Unfinished");
    files.run("debate say d Think of nurses.").exits(0);
    files.run("debate stop d").exits(0);
    released.store(true, SeqCst);
    finished(running).exits(0).says("Stopped by hand, after 2 rounds");
    assert!(stage.cues().len() == 4 && stage.transcript().contains("bayspeak2x"));

    files.run("debate synthesize d").exits(0).says("arcconclusion2x");
    files.run("debate synthesize d").exits(0);
    assert_eq!(stage.cues().len(), 5);
    assert_eq!(files.json("debate resume d", 0)["stop"], "limit");
    assert!(stage.prompt("arcspeak3x").contains("Think of nurses."));
    assert!(files.read("d/synthesis.md").contains("arcconclusion4x"));
    assert_eq!(stage.transcript().matches("Think of nurses.").count(), 1);
}

#[test]
fn a_paused_debate_is_told_and_stopped_too() {
    let (stage, released) = held();
    let mut running = stage.spawn(&format!("{TWO} --style pingpong --rounds 2"));
    wait_until(|| stage.cues().len() == 4);
    running.kill().and_then(|()| running.wait()).unwrap();
    released.store(true, SeqCst);
    assert_eq!(stage.files.json("debate say d Nurses!", 0)["state"], "paused");
    assert!(stage.transcript().contains("Nurses!"));
    assert_eq!(stage.files.json("debate stop d", 0)["stop"], "by_hand");
    stage.files.run("debate resume d").exits(0);
    assert!(stage.prompt("bayspeak2x").contains("Nurses!"));

    let calls = stage.server.requests().len();
    assert_eq!(stage.files.json("debate stop d", 0)["stop"], "limit");
    stage.files.run("debate resume d").exits(0);
    assert_eq!(stage.server.requests().len(), calls);
    assert_eq!(stage.files.json("debate resume d --rounds 3", 0)["rounds"], 3);
}

fn run(files: &Scratch, flags: &str, commands: &[&str]) -> Ran {
    let line = format!("{TWO} {flags}");
    files.run_with(&[&Vec::from_iter(line.split_whitespace()), commands].concat(), "")
}

#[test]
fn reports_are_sent_as_they_are_made() {
    let (stage, released) = held();
    stage.files.write(
        "s.toml",
        "name = 's'\nrounds = 2\nreport_every = 1\n[[phase]]\nname = 'speak'\ninstruction = 'Go.'",
    );
    let sent = || std::fs::read_to_string(stage.files.path("sent")).unwrap_or_default();
    std::thread::scope(|scope| {
        scope.spawn(|| run(&stage.files, "--style s.toml", &["--notify", "tee -a sent"]).exits(0));
        wait_until(|| sent().contains("arcreport1x") && sent().contains("bayreport1x"));
        released.store(true, SeqCst);
    });
    assert_eq!((sent().matches("report-").count(), sent().matches("synthesis-").count()), (4, 1));
}

#[test]
fn a_failing_or_hanging_command_does_not_lose_the_debate() {
    for fault in ["exit 1", "sleep 600"] {
        let stage =
            Stage::new(
                |cue| if cue.turn == "research" { "SEARCH: x".into() } else { cue.healthy() },
            );
        stage.files.write("c.sh", fault);
        let ran = run(
            &stage.files,
            "--rounds 1 --command-timeout 2",
            &["--notify", "sh c.sh", "--search", "sh c.sh"],
        );
        ran.exits(0).says("a research call failed").says("Not yet sent: 1 report");
        stage.files.write("c.sh", "cat >> sent");
        wait_until(|| stage.files.json("debate resume d", 0)["unsent"] == 0);
        assert!(stage.files.read("sent").contains("Concession log"));
    }
}

#[test]
fn embeddings_find_a_circle_that_shares_no_word_and_their_failure_loses_nothing() {
    let (own, drifting) = ("[[1,0,0],[0,2,0],[0,0,2]]", "[[1,0,0],[9,$n,0],[9,0,$n]]");
    for (printed, stop, warning) in [
        (own, "circling", ""),
        (drifting, "limit", ""),
        ("[[1],[1]]", "limit", "3 vectors of one length"),
        ("no", "limit", "JSON list of vectors"),
    ] {
        let stage = Stage::new(|cue| cue.mark());
        // In `drifting`, all that a turn keeps from the one before is the topic.
        let script = format!("n=$(grep -q speak2x && echo -1 || echo 1); echo \"{printed}\"");
        stage.files.write("e.sh", &script);
        let flags = "--style pingpong --rounds 2";
        run(&stage.files, flags, &["--embed", "sh e.sh"]).exits(0).says(warning);
        assert_eq!(stage.files.json("debate resume d --rounds 3", 0)["stop"], stop, "{printed}");
    }
}

const TOKEN: &str = "123456:dummy-token-for-a-mock";

#[test]
fn no_key_is_saved() {
    let mut stage =
        Stage::new(|cue| if cue.turn == "research" { "SEARCH: x".into() } else { TOKEN.into() });
    stage.files = stage.files.env("BOT_TOKEN", TOKEN);
    stage.edit("pi-eval.toml", "max_tokens", "api_key_env = 'BOT_TOKEN'\nmax_tokens");
    run(&stage.files, "", &["--notify", &format!("echo {TOKEN}")]).exits(2).says("holds a key");
    let line = TWO.replace("Tolls", TOKEN);
    stage.files.run(&format!("{line} --rounds 1 --search env")).exits(0);
    stage.files.run(&format!("debate say d {TOKEN}")).exits(0);
    for file in [stage.files.files("d"), stage.files.files(".pi-eval")].concat() {
        assert!(!std::fs::read_to_string(&file).unwrap().contains(TOKEN), "{file:?}");
    }
}

#[test]
#[ignore = "needs python3"]
fn the_telegram_example_sends_every_report_whole_and_never_shows_its_token() {
    for status in [200, 401] {
        let telegram = Server::start(move |_| Response::json(status, json!({"ok": status == 200})));
        let mut stage = Stage::new(|cue: &Cue| cue.healthy() + &"🚌".repeat(3000));
        let files = stage.files.env("TELEGRAM_BOT_TOKEN", TOKEN).env("TELEGRAM_CHAT_ID", "7");
        stage.files = files.env("TELEGRAM_API", &telegram.url);
        let example =
            format!("python3 '{}/examples/notify/telegram.py'", env!("CARGO_MANIFEST_DIR"));
        let ran = run(&stage.files, "--style havruta --rounds 1", &["--notify", &example]).exits(0);
        assert_eq!(ran.stderr.contains("status 401"), status == 401);
        assert!(!ran.stderr.contains(TOKEN));
        let requests = telegram.requests();
        let texts =
            Vec::from_iter(requests.iter().map(|request| request.body["text"].as_str().unwrap()));
        assert!(requests.iter().all(|request| request.path == format!("/bot{TOKEN}/sendMessage")));
        assert!(texts.iter().all(|text| text.encode_utf16().count() <= 4096));
        assert_eq!(texts.concat().contains(&"🚌".repeat(3000)), status == 200);
    }
}
