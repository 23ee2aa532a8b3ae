//! Every example passes as it stands, and fails with its `bad.tfvars`.

use super::in_repository;

#[test]
fn each_example_shows_both_verdicts() {
    let folders = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../examples")).unwrap();
    let folders: Vec<_> =
        folders.map(|entry| entry.unwrap().path()).filter(|path| path.join("bad.tfvars").exists()).collect();
    assert!(folders.len() >= 6);
    for folder in folders {
        let (dir, bad) = (folder.to_str().unwrap(), folder.join("bad.tfvars"));
        in_repository(&["check", dir]).expect(0, &["passed"]).without(&["Warning"]);
        in_repository(&["check", dir, "--var-file", bad.to_str().unwrap()]).expect(1, &["1 failed", "[ examples/"]);
    }
}

#[test]
fn data_decides_what_was_undecided() {
    let check = ["check", "examples/from-data", "--strict", "--data", "examples/from-data/data.json"];
    in_repository(&check[..3]).expect(1, &["2 undecided", "waiting for data.terraform_remote_state.policy.outputs"]);
    in_repository(&check).expect(0, &["3 conditions: 3 passed"]);
}
