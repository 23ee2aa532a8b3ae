//! Base64, gzip, character encodings, URLs and CSV.

pub(super) mod base64;
mod charset;
pub(super) mod csv;

use std::fmt::Write as _;
use std::io::{self, Read as _, Write as _};

use flate2::bufread::MultiGzDecoder;
use flate2::write::DeflateEncoder;
use flate2::{Compression, Crc};

use self::charset::Charset;
use super::{Builtin, Call, CallError, Param, Ty, outlined};
use crate::builtins::Function;
use crate::limits::Halt;
use crate::types::Type;
use crate::value::{Origins, Outline, Unknown, Value, Wait};

const TEXT: &[Param] = &[Param::new("str", Ty::String)];
const ENCODING: Param = Param::new("encoding", Ty::String);

pub(super) static FUNCTIONS: &[Builtin] = &[
    Builtin::new(Function::Base64Decode, base64_decode)
        .params(TEXT)
        .returns(Ty::String)
        .never_null()
        .doc("Decodes padded Base64, whose bytes must be UTF-8.")
        .examples(&[(r#"base64decode("aGk=")"#, r#""hi""#)]),
    Builtin::new(Function::Base64Encode, |call| base64::encode(call, call.str(0).as_bytes()))
        .params(TEXT)
        .returns(Ty::String)
        .never_null()
        .doc("Encodes the string's UTF-8 bytes in Base64.")
        .examples(&[(r#"base64encode("hi")"#, r#""aGk=""#)]),
    Builtin::new(Function::Base64Gunzip, base64_gunzip)
        .params(TEXT)
        .returns(Ty::String)
        .outline_rule(outlined::decompressed)
        .never_null()
        .doc("Decodes Base64, and decompresses its bytes with gzip. The result must be UTF-8.")
        .examples(&[(r#"base64gunzip(base64gzip("a"))"#, r#""a""#)]),
    Builtin::new(Function::Base64Gzip, base64_gzip)
        .params(TEXT)
        .returns(Ty::String)
        .never_null()
        .doc("Compresses the string with gzip, and encodes the result in Base64.")
        .examples(&[(r#"base64gzip("a")"#, r#""H4sIAAAAAAAA/0oEAAAA//8BAAD//0O+t+gBAAAA""#)]),
    Builtin::new(Function::CsvDecode, csv::decode)
        .params(TEXT)
        .doc("Reads CSV with a header line, as a list of objects whose attributes are strings.")
        .examples(&[(r#"csvdecode("name,port\nweb,80")"#, r#"tolist([{ name = "web", port = "80" }])"#)]),
    Builtin::new(Function::TextDecodeBase64, text_decode)
        .params(&[Param::new("source", Ty::String), ENCODING])
        .returns(Ty::String)
        .never_null()
        .doc("Decodes Base64, and reads its bytes in the character encoding that has this IANA name.")
        .examples(&[(r#"textdecodebase64("SABpAA==", "UTF-16LE")"#, r#""Hi""#)]),
    Builtin::new(Function::TextEncodeBase64, text_encode)
        .params(&[Param::new("string", Ty::String), ENCODING])
        .returns(Ty::String)
        .never_null()
        .doc("Writes the string in the character encoding that has this IANA name, and encodes that in Base64.")
        .examples(&[(r#"textencodebase64("Hi", "UTF-16LE")"#, r#""SABpAA==""#)]),
    Builtin::new(Function::UrlDecode, url_decode)
        .params(TEXT)
        .returns(Ty::String)
        .doc("Undoes the escapes in the query of a URL. The result must be UTF-8.")
        .examples(&[(r#"urldecode("a+b%2Fc")"#, r#""a b/c""#)]),
    Builtin::new(Function::UrlEncode, url_encode)
        .params(TEXT)
        .returns(Ty::String)
        .never_null()
        .doc("Escapes the string for use in the query of a URL.")
        .examples(&[(r#"urlencode("a b/c")"#, r#""a+b%2Fc""#)]),
];

fn base64_decode(call: &Call) -> Result<Value, CallError> {
    let bytes = base64::decode(call.str(0)).ok_or(CallError::failed(base64::MALFORMED))?;
    str::from_utf8(&bytes).map(Value::from).map_err(|_| CallError::failed("the decoded bytes are not UTF-8"))
}

fn base64_gunzip(call: &Call) -> Result<Value, CallError> {
    const PIECE: u64 = 1 << 16;
    let compressed = base64::decode(call.str(0)).ok_or(CallError::failed(base64::MALFORMED))?;
    let (mut decoder, mut bytes) = (MultiGzDecoder::new(&compressed[..]), Vec::new());
    // A short text may stand for a thousand times as many bytes, so the limits are checked piece by piece.
    loop {
        let read = (&mut decoder).take(PIECE).read_to_end(&mut bytes);
        let length = read.map_err(|_| CallError::failed("the decoded bytes are not a whole gzip stream"))?;
        if length == 0 {
            return decoded_text(&bytes);
        }
        call.context.limits.check_string(bytes.len())?;
        call.walk(length)?;
    }
}

/// OpenTofu puts any bytes in a string, so a failure here is hclvm's own, and `try` must not catch it.
fn decoded_text(bytes: &[u8]) -> Result<Value, CallError> {
    str::from_utf8(bytes).map(Value::from).map_err(|_| Halt::Fixed("The decoded bytes are not UTF-8.").into())
}

/// Deflate allows many encodings of one text, and no library picks Terraform's. So no verdict may hang on the
/// bytes, and only the console gives any.
fn base64_gzip(call: &Call) -> Result<Value, CallError> {
    const ENCODED_HEADER: &str = "H4sIAAAAAAAA/";
    if call.context.semantics.is_console() {
        return gzip(call);
    }
    let unknown = Unknown::new(Type::String, Origins::new("the bytes of base64gzip()", Wait::Offline));
    let outline = Some(Outline::of_compressed(call.str(0)));
    Ok(Unknown { outline, ..unknown.starting_with(ENCODED_HEADER) }.into())
}

/// Frames the stream as Terraform does: a flush, and then an empty last block.
fn gzip(call: &Call) -> Result<Value, CallError> {
    const HEADER: [u8; 10] = [0x1f, 0x8b, 8, 0, 0, 0, 0, 0, 0, 0xff];
    const LAST_BLOCK: [u8; 5] = [1, 0, 0, 0xff, 0xff];
    // Setting up the compressor's tables takes as long as this many steps.
    const START_UP: usize = 2_000;
    let bytes = call.str(0).as_bytes();
    call.context.charge(START_UP + bytes.len())?;
    let mut crc = Crc::new();
    crc.update(bytes);
    let parts = [
        &HEADER[..],
        &deflate(bytes).expect("a vector takes any bytes"),
        &LAST_BLOCK,
        &crc.sum().to_le_bytes(),
        &crc.amount().to_le_bytes(),
    ];
    base64::encode(call, &parts.concat())
}

/// Compresses UTF-8 up to a flush.
///
/// The library never repeats from the first byte of its input, and Terraform does. So it is first given a byte
/// that UTF-8 lacks, whose output is dropped.
fn deflate(text: &[u8]) -> io::Result<Vec<u8>> {
    let mut encoder = DeflateEncoder::new(Vec::new(), Compression::default());
    for part in [&[0xff], text] {
        encoder.get_mut().clear();
        encoder.write_all(part)?;
        encoder.flush()?;
    }
    Ok(std::mem::take(encoder.get_mut()))
}

fn charset(call: &Call) -> Result<Charset, CallError> {
    match Charset::named(call.str(1)) {
        Some(Charset::Unsupported) => Err(Halt::Fixed("The DOS, EBCDIC and HZ encodings are not supported.").into()),
        Some(charset) => Ok(charset),
        None => Err(CallError::argument(1, "it must be the IANA name of an encoding, such as UTF-16LE or ISO-8859-1")),
    }
}

fn text_decode(call: &Call) -> Result<Value, CallError> {
    let charset = charset(call)?;
    let bytes = base64::decode(call.str(0)).ok_or(CallError::argument(0, base64::MALFORMED))?;
    let text = charset.decode(&bytes).ok_or(CallError::argument(0, "its bytes are not text in that encoding"))?;
    call.context.limits.check_string(text.len())?;
    Ok(text.into())
}

fn text_encode(call: &Call) -> Result<Value, CallError> {
    let charset = charset(call)?;
    let bytes = charset.encode(call.str(0));
    if bytes.is_none() && charset.has_extensions() {
        return Err(Halt::Fixed("The extensions of EUC-JP, ISO-2022-JP and Big5 are not supported.").into());
    }
    base64::encode(call, &bytes.ok_or(CallError::argument(0, "it has a character that the encoding lacks"))?)
}

fn url_decode(call: &Call) -> Result<Value, CallError> {
    let (mut written, mut bytes) = (call.str(0).bytes(), Vec::with_capacity(call.str(0).len()));
    while let Some(byte) = written.next() {
        bytes.push(match byte {
            b'+' => b' ',
            b'%' => {
                let mut digit = || char::from(written.next()?).to_digit(16);
                let (high, low) = digit().zip(digit()).ok_or(CallError::failed("a % needs two hexadecimal digits"))?;
                (high * 16 + low) as u8
            }
            _ => byte,
        });
    }
    decoded_text(&bytes)
}

fn url_encode(call: &Call) -> Result<Value, CallError> {
    let mut out = String::with_capacity(call.str(0).len());
    for byte in call.str(0).bytes() {
        match byte {
            b' ' => out.push('+'),
            b'0'..=b'9' | b'A'..=b'Z' | b'a'..=b'z' | b'-' | b'_' | b'.' | b'~' => out.push(byte.into()),
            _ => _ = write!(out, "%{byte:02X}"),
        }
        call.context.limits.check_string(out.len())?;
    }
    Ok(Value::normalized_string(&out))
}
