//! Inputs for the commonest kinds of rule.

use std::fmt::Write;

use super::dice::{Dice, ENVIRONMENTS, WORDS};
use crate::data::{Data, record};

pub fn bounds(dice: &mut Dice, size: usize) -> Data {
    let workloads = dice.elements(size, "_").into_iter().map(|element| {
        let workload = record! {
            ami: format!("ami-{}", dice.hex(17)),
            az_count: element.or_spoiled(dice.between(1..=3), 4),
            min_size: dice.between(0..=20),
            max_size: dice.between(20..=500),
        };
        (element.name, workload)
    });
    record! {
        availabilityzones: Data::list(["eu-west-1a", "eu-west-1b", "eu-west-1c"]),
        maximum_capacity: 500,
        workloads: Data::map(workloads),
    }
}

pub fn emails(dice: &mut Dice, size: usize) -> Data {
    let teams = dice.map(size, |dice, element| {
        let (name, domain) = (&element.name, dice.pick(&["example.com", "example.org", "mail.example.net"]));
        let billing = element.or_spoiled(format!("{name}.billing@{domain}"), "billing at example.com".into());
        let tags = record! { cost_center: format!("cc-{:04}", dice.between(0..=9999)), env: dice.pick(ENVIRONMENTS) };
        record! { name: title(name), short_name: name[..4].to_uppercase(), contact_email: format!("team-{name}@{domain}") }
            .with_if(element.or_spoiled(dice.chance(0.6), true), record! { billing_contact_email: billing })
            .with_if(dice.chance(0.3), record! { tier: "premium", tags: tags })
    });
    record! { teams: teams }
}

/// `Api Auth 1` for `api-auth-1`.
pub fn title(name: &str) -> String {
    name.split('-').map(|word| word[..1].to_uppercase() + &word[1..]).collect::<Vec<_>>().join(" ")
}

pub fn enums(dice: &mut Dice, size: usize) -> Data {
    let services = dice.map(size, |dice, element| {
        let cpu = 256_usize << dice.between(0..=4);
        let capabilities = dice.sample(&["EC2", "FARGATE", "EXTERNAL"], 1..=3);
        record! {
            cpu: cpu,
            memory: cpu << dice.between(1..=3),
            desired: dice.between(0..=9),
            capabilities: Data::list(capabilities.clone()),
            launch_type: element.or_spoiled(dice.pick(&capabilities), "LAMBDA"),
        }
    });
    record! { services: services }
}

pub fn networks(dice: &mut Dice, size: usize) -> Data {
    let names = dice.names(size / 10, "rt-");
    let table = |name| (name, record! { gateway: format!("gw-{}", dice.hex(8)), public: dice.chance(0.3) });
    let tables = Data::map(names.iter().map(table));
    let networks = dice.map(size / 4, |dice, element| {
        let prefix = format!("{}.{}.{}", 10 + (element.index >> 16), element.index >> 8 & 255, element.index & 255);
        let mut slots = dice.sample(&[0, 1, 2, 3, 4, 5, 6, 7], 2..=6);
        slots.sort_unstable();
        let subnets = slots.iter().map(|slot| {
            let table = dice.pick(&names);
            record! {
                name: format!("{}-{slot}", element.name),
                cidr: format!("{prefix}.{}/27", slot * 32),
                route_table: if Some(slot) == slots.last() { element.or_spoiled(table, "rt-missing".into()) } else { table },
                ports: Data::list(dice.sample(&[22, 80, 443, 5432, 6379, 8080], 1..=3)),
            }
        });
        record! { cidr: format!("{prefix}.0/24"), subnets: Data::list(subnets) }
    });
    record! { route_tables: tables, networks: networks }
}

pub fn locals(dice: &mut Dice, size: usize) -> Data {
    let apps = dice.map(size, |dice, element| {
        record! {
            env: dice.pick(ENVIRONMENTS),
            replicas: element.or_spoiled(dice.between(1..=8), 100),
            cpu: 256_usize << dice.between(0..=3),
            tags: Data::map(dice.sample(&["owner", "stack", "role"], 2..=2).into_iter().map(|key| (key, dice.pick(WORDS)))),
        }
    });
    let limits = record! { name_length: 63, tag_count: 10, app_cpu: 16384, env_cpu: 16384 * size };
    record! { project: "shop", limits: limits, apps: apps }
}

/// A square of `size / 10` locals, each merged from two of the row above.
pub fn grid(dice: &mut Dice, size: usize) -> String {
    let side = (size / 10).isqrt().max(2);
    let mut text = "locals {\n".to_owned();
    for column in 0..side {
        _ = writeln!(text, r#"  tags_0_{column} = {{ project = var.project, slot0 = "{column}" }}"#);
    }
    for (row, column) in (1..side).flat_map(|row| (0..side).map(move |column| (row, column))) {
        let [left, right] = [column, dice.between(0..=side - 1)].map(|above| format!("local.tags_{}_{above}", row - 1));
        let slot = format!(r#"slot{} = format("%s-%03d", {right}.project, {column})"#, row % 4);
        _ = writeln!(text, "  tags_{row}_{column} = merge({left}, {right}, {{ {slot} }})");
    }
    let last_row: Vec<_> = (0..side).map(|column| format!("local.tags_{}_{column}", side - 1)).collect();
    text + &format!("  common_tags = merge({})\n}}\n", last_row.join(", "))
}
