//! Which certificates to believe. rustls loads and verifies them.

use std::path::Path;
use std::sync::{Arc, LazyLock};
use std::{env, thread};

use anyhow::{Result, ensure};
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{verify_server_cert_signed_by_trust_anchor, verify_server_name};
use rustls::crypto::{self, WebPkiSupportedAlgorithms};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{CertificateError, DigitallySignedStruct, Error, RootCertStore, SignatureScheme};

use crate::text::input;

static SYSTEM_ROOTS: LazyLock<Roots> =
    LazyLock::new(|| Roots::new(rustls_native_certs::load_native_certs().certs));

const BUNDLE_VARIABLE: &str = "CURL_CA_BUNDLE";

/// Many systems set the variable for every process, so its file is read only when TLS needs it.
static BUNDLE_ROOTS: LazyLock<Result<Roots, Error>> = LazyLock::new(|| {
    let roots = Roots::from_file(env::var_os(BUNDLE_VARIABLE).unwrap_or_default().as_ref());
    roots.map_err(|error| Error::General(format!("{BUNDLE_VARIABLE}: {error:#}")))
});

#[derive(Debug)]
pub struct Roots {
    store: RootCertStore,
    certificates: Vec<CertificateDer<'static>>,
}

impl Roots {
    fn new(certificates: Vec<CertificateDer<'static>>) -> Self {
        let mut store = RootCertStore::empty();
        store.add_parsable_certificates(certificates.iter().map(|der| der.as_ref().into()));
        Self { store, certificates }
    }

    fn from_file(path: &Path) -> Result<Self> {
        let text = input::text(path)?;
        let lines: Vec<_> = input::numbered_lines(&text).map(|(_, line)| line.trim()).collect();
        let pem = lines.join("\n");
        let roots = Self::new(CertificateDer::pem_slice_iter(pem.as_bytes()).flatten().collect());
        ensure!(!roots.store.is_empty(), "{} holds no certificate in PEM", path.display());
        Ok(roots)
    }
}

#[derive(Clone, Debug)]
pub enum Trust {
    System,
    /// `CURL_CA_BUNDLE`.
    Bundle,
    /// `--cacert`.
    Only(Arc<Roots>),
    /// `-k`.
    Anyone,
}

impl Trust {
    pub fn from_file(path: &Path) -> Result<Self> {
        Ok(Self::Only(Arc::new(Roots::from_file(path)?)))
    }

    pub fn from_env() -> Self {
        let has_bundle = env::var_os(BUNDLE_VARIABLE).is_some_and(|path| !path.is_empty());
        if has_bundle { Self::Bundle } else { Self::System }
    }
}

#[derive(Debug)]
pub struct Verifier {
    trust: Trust,
    algorithms: WebPkiSupportedAlgorithms,
}

impl Verifier {
    pub fn new(trust: Trust, algorithms: WebPkiSupportedAlgorithms) -> Self {
        // They load while the server works on its half of the handshake.
        match trust {
            Trust::System => drop(thread::spawn(|| LazyLock::force(&SYSTEM_ROOTS))),
            Trust::Bundle => drop(thread::spawn(|| LazyLock::force(&BUNDLE_ROOTS))),
            Trust::Only(_) | Trust::Anyone => {}
        }
        Self { trust, algorithms }
    }
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        presented: &CertificateDer,
        intermediates: &[CertificateDer],
        name: &ServerName,
        _ocsp_response: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        let Roots { store, certificates } = match &self.trust {
            Trust::System => &*SYSTEM_ROOTS,
            Trust::Bundle => BUNDLE_ROOTS.as_ref().map_err(Error::clone)?,
            Trust::Only(roots) => roots,
            Trust::Anyone => return Ok(ServerCertVerified::assertion()),
        };
        let (parsed, algorithms) = (ParsedCertificate::try_from(presented)?, self.algorithms.all);
        match verify_server_cert_signed_by_trust_anchor(
            &parsed,
            store,
            intermediates,
            now,
            algorithms,
        ) {
            // `openssl req -x509` marks its certificates as authorities, which webpki won't take
            // from a server. curl does, if that very certificate is trusted. webpki has checked the
            // dates by this point.
            Err(Error::InvalidCertificate(CertificateError::Other(problem)))
                if matches!(problem.0.downcast_ref(), Some(webpki::Error::CaUsedAsEndEntity)) =>
            {
                certificates
                    .iter()
                    .find(|root| *root == presented)
                    .ok_or(CertificateError::UnknownIssuer)?;
            }
            verdict => verdict?,
        }
        verify_server_name(&parsed, name).map(|()| ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        crypto::verify_tls12_signature(message, certificate, signature, &self.algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        crypto::verify_tls13_signature(message, certificate, signature, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}
