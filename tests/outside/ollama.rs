//! The real Ollama, as `scripts/ollama.sh smollm2-135m` serves it.

use crate::support::Scratch;

const URL: &str = "http://127.0.0.1:11555";

/// Makes a model from the one that is served, or replaces it.
fn create(name: &str, template: &str) {
    let body = serde_json::json!({"model": name, "from": "smollm2-135m", "template": template});
    let mut curl = std::process::Command::new("curl");
    curl.args(["-fs", "--noproxy", "*", "-d", &body.to_string(), &format!("{URL}/api/create")]);
    let said = String::from_utf8(curl.output().unwrap().stdout).unwrap();
    assert!(said.contains("success"), "{said}");
}

#[test]
#[ignore = "needs Ollama"]
fn a_model_is_known_by_its_digest_and_not_by_its_name_or_date() {
    let scratch = Scratch::with_sums(2);
    scratch.chat_config("it", URL, "changing", "max_tokens = 4");
    let reused = ["A: ", "A: ", "B: ", "A: "].map(|start| {
        create("changing", &format!("{start}{{{{ .Prompt }}}}"));
        scratch.run("run it --reps 1 --format json").json()["config"]["reused"].clone()
    });
    assert_eq!(reused, [0, 2, 0, 2]);
}

#[test]
#[ignore = "needs Ollama"]
fn levels_that_its_template_does_not_tell_apart_are_refused() {
    // The prompt opens the thought, so even a model that was never trained to think seems to.
    let turns = "{{ range .Messages }}{{ .Content }}{{ if .Thinking }}<think>{{ .Thinking }}</think>{{ end }}{{ end }}";
    let scratch = Scratch::with_sums(1);
    for (model, level, code) in [("on-or-off", "", 3), ("by-level", "{{ .ThinkLevel }}", 0)] {
        create(model, &format!("{level}{turns}{{{{ if .Think }}}}<think>{{{{ end }}}}"));
        for level in ["low", "high"] {
            scratch.chat_config(
                &format!("{model}-{level}"),
                URL,
                model,
                &format!("thinking = '{level}'"),
            );
        }
        let ran = scratch.run(&format!("preflight {model}-low {model}-high")).exits(code);
        assert_eq!(ran.stderr.contains("never reaches the model"), code == 3, "{ran:?}");
    }
}
