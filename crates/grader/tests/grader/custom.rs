//! Graders written in code.

use pi_eval_grader::{Grade, Grader, GraderError, Response};

#[test]
fn a_custom_grader_sees_no_reasoning_and_is_known_by_its_name() {
    let grader = Grader::custom("polite", |reply| {
        Ok(if reply.text.contains("please") { Grade::pass("asks") } else { Grade::fail("orders") })
    });
    let grade = |text| grader.grade(&Response::text(text)).unwrap();
    assert_eq!(grade("Sit, please."), Grade::pass("asks"));
    assert_eq!(grade("<think>Say please?</think>Sit."), Grade::fail("orders"));
    assert_eq!(serde_json::to_string(grader.spec()).unwrap(), r#"{"grader":"custom:polite"}"#);
}

#[test]
fn a_bad_score_or_a_failure_is_an_error() {
    let grader = Grader::custom("echo", |reply| {
        let score = reply.text.parse().map_err(|_| GraderError::new("not a score"))?;
        Ok(Grade { score, ..Grade::pass("") })
    });
    let grade = |text| grader.grade(&Response::text(text));
    assert_eq!(grade("0.5").unwrap().score, 0.5);
    assert_eq!(grade("half").unwrap_err().message, "not a score");
    for score in ["1.01", "-0.1", "NaN"] {
        assert!(grade(score).unwrap_err().message.contains("from 0 to 1"));
    }
}
