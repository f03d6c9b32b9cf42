//! Speakers, reports and headings follow the topic's language.

use crate::stage::Stage;

const SAID: &str = "좋은 지적입니다.\n남은 쟁점: 비용\n양보한 점: 속도\n합의 사항: 목표\n미해결: 방법\n확신도: 70%";

fn debate(topic: &str, flags: &[&str]) -> (Stage, String) {
    let stage = Stage::new(|_| SAID.into());
    let words = ["debate", topic, "--with=arc", "--with=bay", "--moderator=cog", "--out=d"];
    stage.files.write("s.txt", "통행료는 교통량을 줄인다.");
    let more = ["--style=havruta", "--rounds=2", "--source=s.txt"];
    let ran = stage.files.run_with(&[&words[..], &more, flags].concat(), "").exits(0);
    (stage, ran.stdout + &ran.stderr)
}

#[test]
fn a_korean_topic_leaves_no_english_but_names() {
    let (stage, printed) = debate("혼잡 통행료를 걷어야 하나?", &[]);
    assert!(stage.cues().iter().all(|cue| cue.prompt.contains("Write in Korean")));
    let page = stage.files.read("d/transcript.html");
    assert!(page.contains(r#"<html lang="ko">"#) && page.contains("누가 무엇을 양보했나"));
    let all = printed + &stage.transcript() + &stage.files.read("d/synthesis.md");
    let names = [
        "",
        "arc",
        "bay",
        "cog",
        "havruta",
        "d",
        "s",
        "txt",
        "md",
        "html",
        "transcript",
        "synthesis",
        "text",
    ];
    let english = all.split(|c: char| !c.is_ascii_alphabetic()).filter(|it| !names.contains(it));
    assert_eq!(Vec::from_iter(english), [""; 0]);
    assert!(!all.contains("형식에 맞지 않음"));
}

#[test]
fn the_topics_grammar_decides_unless_a_language_is_named() {
    for (topic, flags, asked, heading) in [
        ("Kubernetes Operator pattern을 써야 하나?", &[][..], "Korean", "결론"),
        ("Is 김치 better than 깍두기?", &[], "the topic's language", "Conclusion"),
        ("Explain \"가는 말이 고와야 오는 말이 곱다\"", &[], "the topic's language", "Conclusion"),
        ("Faut-il des péages ?", &[], "the topic's language", "Conclusion"),
        ("Tolls?", &["--language=ko-KR"], "Korean", "결론"),
        ("통행료?", &["--language=English"], "English", "Conclusion"),
        ("Tolls?", &["--language=French"], "French", "headings are in English"),
    ] {
        let (stage, printed) = debate(topic, flags);
        assert!(stage.prompt("arcask1x").contains(&format!("Write in {asked}")), "{topic}");
        assert!(printed.contains(heading), "{printed}");
        stage.files.run("debate resume d --rounds 3").exits(0);
        assert!(stage.prompt("arcask3x").contains(&format!("Write in {asked}")), "{topic}");
    }
}
