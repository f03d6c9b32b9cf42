//! A new lock always shows the old one.

use crate::repo::{CALLS, LOCK, Repo};

#[test]
fn an_amendment_shows_the_old_plan_and_whether_its_results_were_seen() {
    let repo = Repo::new();
    let first = repo.register().json("lock", 0)["lock"]["id"].clone();
    repo.predict("wins > 20").prereg("lock").exits(0).says("before any reply was collected");
    repo.commit().prereg("run").exits(1);
    repo.edit(crate::repo::PLAN, "wins > 20", "wins > 5").prereg("lock --reason=bolder").exits(0);

    let ran = repo.commit().prereg("run").exits(0).says("AFTER its results had been seen");
    let ran =
        ran.says("(wins > 20)").says("plan.toml has changed").says("the reason given: bolder");
    ran.says("(another lock)  judged: 0 of 1 prediction held");
    assert_eq!(repo.server.task_calls(), 2 * CALLS);
    let amends = &repo.json("check", 0)["lock"]["amends"];
    assert_eq!((&amends[0]["id"], &amends[0]["results_seen"]), (&first, &false.into()));
    assert_eq!(amends[1]["results_seen"], true);
}

#[test]
fn deleting_the_lock_gives_no_clean_start() {
    let repo = Repo::new();
    repo.register().prereg("run").exits(0);
    let lock = repo.files.read(LOCK);
    repo.remove(LOCK);
    repo.commit().register();
    assert_eq!(repo.files.read(LOCK), lock);

    repo.remove(LOCK);
    repo.commit()
        .predict("wins > 5")
        .prereg("lock")
        .exits(0)
        .says("AFTER its results had been seen");
}

#[test]
fn lost_replies_need_an_amendment_that_says_so() {
    let repo = Repo::new();
    repo.register().prereg("run").exits(0);
    repo.remove(".pi-eval");
    repo.register().prereg("run").exits(3);
    repo.prereg("lock --reason=lost").exits(0);
    repo.commit().prereg("run").exits(0).says("AFTER").says("the reason given: lost");
}
