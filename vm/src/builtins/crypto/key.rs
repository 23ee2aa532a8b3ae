//! RSA private keys, in the three forms of PEM that Terraform reads.

use rsa::pkcs1::DecodeRsaPrivateKey;
use rsa::pkcs8::DecodePrivateKey;
use rsa::{BoxedUint, PrivateKey};

use crate::builtins::encoding::base64;

/// The key in the first PEM block of the text.
pub(super) fn parse(text: &str) -> Option<PrivateKey> {
    let (label, rest) = first_block(text)?.split_once("-----")?;
    let body = rest.split_once(&format!("\n-----END {label}-----"))?.0;
    let bytes = base64::decode(&body.replace([' ', '\t'], ""))?;
    match label {
        "RSA PRIVATE KEY" => PrivateKey::from_pkcs1_der(&bytes).ok(),
        "PRIVATE KEY" => PrivateKey::from_pkcs8_der(&bytes).ok(),
        "OPENSSH PRIVATE KEY" => openssh(&bytes),
        _ => None,
    }
}

/// The text after the first `BEGIN` that starts a line.
fn first_block(text: &str) -> Option<&str> {
    text.strip_prefix("-----BEGIN ").or_else(|| Some(text.split_once("\n-----BEGIN ")?.1))
}

fn openssh(bytes: &[u8]) -> Option<PrivateKey> {
    let mut rest = bytes.strip_prefix(b"openssh-key-v1\0")?;
    let [b"none", _kdf, _kdf_options] = fields(&mut rest)? else { return None };
    let [_public, private] = fields(&mut rest.strip_prefix(&1_u32.to_be_bytes())?)?;
    let mut after_check_numbers = private.get(8..)?;
    let [b"ssh-rsa", n, e, d, _coefficient, p, q] = fields(&mut after_check_numbers)? else { return None };
    let number = BoxedUint::from_be_slice_vartime;
    PrivateKey::from_components(number(n), number(e), number(d), vec![number(p), number(q)]).ok()
}

/// Reads fields that each start with their length.
fn fields<'a, const N: usize>(rest: &mut &'a [u8]) -> Option<[&'a [u8]; N]> {
    let mut fields = [&[][..]; N];
    for field in &mut fields {
        let length = u32::from_be_bytes(rest.split_off(..4)?.try_into().ok()?);
        *field = rest.split_off(..length as usize)?;
    }
    Some(fields)
}
