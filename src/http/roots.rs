//! Sets of root certificates.

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::sync::LazyLock;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use ring::digest::{Digest, SHA256, digest};
use rustls::client::verify_server_cert_signed_by_trust_anchor;
use rustls::crypto::WebPkiSupportedAlgorithms;
use rustls::pki_types::{CertificateDer, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{CertificateError, Error, RootCertStore};

pub static SYSTEM_STORE: LazyLock<Roots> = LazyLock::new(|| {
    let mut roots = Roots::empty();
    rustls_native_certs::load_native_certs().certs.iter().for_each(|der| roots.add(der));
    roots
});

/// The part of the store that is one file. It almost always holds every root, and reads in a
/// fraction of the time that the folder beside it takes.
pub static SYSTEM_BUNDLE: LazyLock<Roots> = LazyLock::new(|| {
    let file = bundle_path().and_then(|path| File::open(path).ok());
    file.map_or_else(Roots::empty, |file| Roots::from_pem(BufReader::new(file)))
});

fn bundle_path() -> Option<std::path::PathBuf> {
    let named = std::env::var_os("SSL_CERT_FILE").map(Into::into);
    #[cfg(target_os = "linux")]
    if named.is_none() && std::env::var_os("SSL_CERT_DIR").is_none() {
        return openssl_probe::probe().cert_file;
    }
    named
}

#[derive(Debug)]
pub struct Roots {
    store: RootCertStore,
    fingerprints: Vec<Digest>,
}

impl Roots {
    fn empty() -> Self {
        Self { store: RootCertStore::empty(), fingerprints: Vec::new() }
    }

    fn add(&mut self, der: &[u8]) {
        if self.store.add(der.into()).is_ok() {
            self.fingerprints.push(digest(&SHA256, der));
        }
    }

    /// The PEM readers of rustls and others take longer over a bundle than the handshake does. So
    /// would touching the memory for all of it, which is why the buffers are reused.
    pub fn from_pem(mut pem: impl BufRead) -> Self {
        let mut roots = Self::empty();
        let (mut piece, mut text, mut der) = (Vec::new(), String::new(), Vec::new());
        let mut has_begun = false;
        while pem.read_until(b'-', &mut piece).is_ok_and(|length| length > 0) {
            let between_dashes = str::from_utf8(&piece).unwrap_or_default().trim_end_matches('-');
            if has_begun && !between_dashes.is_empty() {
                text.clear();
                text.extend(between_dashes.lines().map(str::trim));
                der.clear();
                if STANDARD.decode_vec(&text, &mut der).is_ok() {
                    roots.add(&der);
                }
                has_begun = false;
            }
            has_begun |= between_dashes == "BEGIN CERTIFICATE";
            piece.clear();
        }
        roots
    }

    pub fn is_empty(&self) -> bool {
        self.store.is_empty()
    }

    /// Checks the chain and the dates, but not the name.
    pub fn vouch_for(
        &self,
        presented: &CertificateDer,
        intermediates: &[CertificateDer],
        now: UnixTime,
        algorithms: WebPkiSupportedAlgorithms,
    ) -> Result<(), Error> {
        let certificate = ParsedCertificate::try_from(presented)?;
        match verify_server_cert_signed_by_trust_anchor(
            &certificate,
            &self.store,
            intermediates,
            now,
            algorithms.all,
        ) {
            // `openssl req -x509` marks its certificates as authorities, which webpki won't take
            // from a server. curl does, if that very certificate is trusted. webpki has checked the
            // dates by this point.
            Err(Error::InvalidCertificate(CertificateError::Other(problem)))
                if format!("{problem:?}").contains("CaUsedAsEndEntity") =>
            {
                let own = digest(&SHA256, presented);
                let is_trusted = self.fingerprints.iter().any(|root| root.as_ref() == own.as_ref());
                if is_trusted { Ok(()) } else { Err(CertificateError::UnknownIssuer.into()) }
            }
            verdict => verdict,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_untidy_bundle_reads_as_a_clean_one() {
        let pem = || rcgen::generate_simple_self_signed(["a.com".into()]).unwrap().cert.pem();
        let (one, two) = (pem(), pem());
        for bundle in [
            format!("{one}{two}"),
            format!("{}{}", one.trim(), two.trim()),
            format!("{one}{two}").replace('\n', "\r\n  "),
            format!("\u{feff}# A-Trust\n-----\n{one}\nsubject=caf\u{e9}-\n{two}"),
            format!("{one}-----BEGIN CERTIFICATE-----\ncut short\n{two}"),
            format!("{one}{}{two}", one.replace("CERTIFICATE", "PRIVATE KEY")),
        ] {
            assert_eq!(Roots::from_pem(bundle.as_bytes()).store.len(), 2, "{bundle}");
        }
    }
}
