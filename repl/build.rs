//! Links the binary so that it starts sooner: a small run spends more time being loaded than running.

fn main() {
    let target = |part| std::env::var(format!("CARGO_CFG_TARGET_{part}")).unwrap_or_default();
    if target("OS") == "linux" && target("ENV") == "gnu" && !target("FEATURE").contains("crt-static") {
        // At a fixed address, as Go's binaries are, it needs none of 11,000 relocations.
        println!("cargo::rustc-link-arg-bins=-no-pie");
    }
}
