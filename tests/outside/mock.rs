//! Preflight and a verdict against the benchmark's server, which shares no code with the tests' own.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};

use serde_json::Value;

use crate::support::Scratch;

struct Mock(Child);

impl Drop for Mock {
    fn drop(&mut self) {
        let _ = self.0.kill();
    }
}

#[test]
#[ignore = "needs node"]
fn dishonest_models_are_refused_and_the_better_one_wins() {
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/bench/mock_openai.js");
    let mut mock = Mock(
        Command::new("node").args([script, "--port", "0"]).stdout(Stdio::piped()).spawn().unwrap(),
    );
    let ready = BufReader::new(mock.0.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    let url =
        format!("http://127.0.0.1:{}", serde_json::from_str::<Value>(&ready).unwrap()["port"]);
    let scratch = Scratch::with_sums(100);
    for model in ["good", "weak", "swap", "flaky"] {
        scratch.chat_config(model, &url, model, "");
    }
    for (model, level) in
        [("thinks", "off"), ("nothink", "high"), ("honest", "off"), ("honest", "high")]
    {
        scratch.chat_config(
            &format!("{model}-{level}"),
            &url,
            model,
            &format!("thinking = '{level}'"),
        );
    }
    for other in ["thinks-off", "nothink-high", "swap", "good"] {
        scratch.run(&format!("compare good {other}")).exits(3);
    }
    scratch.run("compare honest-high honest-off").exits(0);
    assert_eq!(scratch.json("compare good weak", 0)["verdict"], "a_better");
    assert_eq!(scratch.json("run flaky", 0)["passed"], 300);
}
