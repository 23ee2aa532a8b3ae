//! Addresses as text: `module.net["a"].data.aws_vpc.this[0].cidr_block`.

use crate::syntax::is_identifier;

/// Names that start a reference to something other than a resource or a module.
const NOT_RESOURCES: [&str; 9] = ["var", "local", "output", "path", "terraform", "each", "count", "self", "check"];

/// Parts an address into a resource or module instance and the attribute after it, if there is one.
pub(super) fn split(address: &str) -> Option<(&str, Option<&str>)> {
    let segments = segments(address)?;
    let mut rest = &segments[..];
    while let ["module", _, after @ ..] = rest {
        rest = after;
    }
    let attribute = match *rest {
        [first, ..] if NOT_RESOURCES.contains(&first) && rest.len() > 1 => return None,
        [] | ["data" | "ephemeral", _, _] => None,
        ["data" | "ephemeral", _] => return None,
        [_, _] => None,
        [output] if segments.len() > 1 => Some(output),
        ["data" | "ephemeral", _, _, name] | [_, _, name] => Some(name),
        _ => return None,
    };
    match attribute {
        Some(name) => is_identifier(name).then(|| (&address[..address.len() - name.len() - 1], attribute)),
        None => Some((address, None)),
    }
}

/// The names between dots, each with its key.
fn segments(address: &str) -> Option<Vec<&str>> {
    let (mut quoted, mut escaped) = (false, false);
    let is_separator = |character| {
        quoted ^= character == '"' && !escaped;
        escaped = character == '\\' && !escaped;
        character == '.' && !quoted
    };
    let is_name = |segment: &&str| match segment.split_once('[') {
        Some((name, key)) => is_identifier(name) && key.ends_with(']'),
        None => is_identifier(segment),
    };
    address.split(is_separator).map(|segment| Some(segment).filter(is_name)).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn addresses_are_split_before_their_attribute() {
        let cases = [
            ("aws_vpc.a", Some(("aws_vpc.a", None))),
            ("aws_vpc.a[0].id", Some(("aws_vpc.a[0]", Some("id")))),
            ("data.aws_ami.a", Some(("data.aws_ami.a", None))),
            (r#"module.m["a.\"b"].data.x.y.z"#, Some((r#"module.m["a.\"b"].data.x.y"#, Some("z")))),
            ("module.a.module.b", Some(("module.a.module.b", None))),
            ("module.a.vpc_id", Some(("module.a", Some("vpc_id")))),
            ("var.a", None),
            ("data.aws_ami", None),
            ("timestamp()", None),
            ("name", None),
            ("", None),
        ];
        for (address, parts) in cases {
            assert_eq!(super::split(address), parts, "{address}");
        }
    }
}
