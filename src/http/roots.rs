//! Sets of root certificates.

use std::sync::LazyLock;

use base64::Engine;
use rustls::client::verify_server_cert_signed_by_trust_anchor;
use rustls::crypto::WebPkiSupportedAlgorithms;
use rustls::pki_types::{CertificateDer, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{CertificateError, Error, RootCertStore};

pub static SYSTEM_STORE: LazyLock<Roots> =
    LazyLock::new(|| Roots::new(rustls_native_certs::load_native_certs().certs));

/// The part of the store that is one file. It almost always holds every root, and reads in a
/// fraction of the time that the folder beside it takes.
pub static SYSTEM_BUNDLE: LazyLock<Roots> = LazyLock::new(|| {
    let pem = bundle_path().and_then(|path| std::fs::read_to_string(path).ok());
    Roots::from_pem(&pem.unwrap_or_default())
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
    certificates: Vec<CertificateDer<'static>>,
    store: RootCertStore,
}

impl Roots {
    fn new(certificates: Vec<CertificateDer<'static>>) -> Self {
        let mut store = RootCertStore::empty();
        store.add_parsable_certificates(certificates.iter().map(|der| der.as_ref().into()));
        Self { certificates, store }
    }

    pub fn from_pem(pem: &str) -> Self {
        // The PEM readers of rustls and others take longer over a bundle than the handshake does.
        let decode = |block: &str| {
            let (text, _) = block.split_once('-')?;
            let text: String = text.lines().map(str::trim).collect();
            base64::engine::general_purpose::STANDARD.decode(text).ok().map(Into::into)
        };
        Self::new(pem.split("-----BEGIN CERTIFICATE-----").skip(1).filter_map(decode).collect())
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
                let is_trusted =
                    self.certificates.iter().any(|root| root.as_ref() == presented.as_ref());
                if is_trusted { Ok(()) } else { Err(CertificateError::UnknownIssuer.into()) }
            }
            verdict => verdict,
        }
    }
}
