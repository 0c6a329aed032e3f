//! Which certificates to believe.

use std::path::Path;
use std::sync::{Arc, LazyLock};
use std::thread;

use anyhow::{Context, Result, ensure};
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

#[derive(Clone, Debug)]
pub enum Trust {
    System,
    /// `--cacert`.
    Only(Arc<Roots>),
    /// `-k`.
    Anyone,
}

impl Trust {
    pub fn from_file(path: &Path) -> Result<Self> {
        let pem = input::text(path)?;
        let certificates = CertificateDer::pem_slice_iter(pem.as_bytes()).collect::<Result<_, _>>();
        let roots =
            Roots::new(certificates.with_context(|| format!("{} is not PEM", path.display()))?);
        ensure!(!roots.store.is_empty(), "{} holds no certificate", path.display());
        Ok(Self::Only(Arc::new(roots)))
    }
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
}

#[derive(Debug)]
pub struct Verifier {
    trust: Trust,
    algorithms: WebPkiSupportedAlgorithms,
}

impl Verifier {
    pub fn new(trust: Trust, algorithms: WebPkiSupportedAlgorithms) -> Self {
        if let Trust::System = trust {
            thread::spawn(|| LazyLock::force(&SYSTEM_ROOTS));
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
        let roots = match &self.trust {
            Trust::System => &*SYSTEM_ROOTS,
            Trust::Only(roots) => roots,
            Trust::Anyone => return Ok(ServerCertVerified::assertion()),
        };
        let certificate = ParsedCertificate::try_from(presented)?;
        let algorithms = self.algorithms.all;
        match verify_server_cert_signed_by_trust_anchor(
            &certificate,
            &roots.store,
            intermediates,
            now,
            algorithms,
        ) {
            // `openssl req -x509` marks its certificates as authorities, which webpki won't take
            // from a server. curl does, if that very certificate is trusted. Its dates were checked.
            Err(Error::InvalidCertificate(CertificateError::Other(problem)))
                if format!("{problem:?}").contains("CaUsedAsEndEntity") =>
            {
                if !roots.certificates.iter().any(|root| root.as_ref() == presented.as_ref()) {
                    return Err(CertificateError::UnknownIssuer.into());
                }
            }
            verdict => verdict?,
        }
        verify_server_name(&certificate, name).map(|()| ServerCertVerified::assertion())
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
