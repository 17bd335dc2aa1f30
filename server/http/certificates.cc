#include "server/http/certificates.h"

#include <gnutls/x509.h>

#include "proto/errors.h"
#include "server/telemetry/log.h"

namespace facespace {

absl::Status Certificates::Refresh() {
  const std::lock_guard lock(mutex_);
  const auto now = std::chrono::steady_clock::now();
  if (credentials_ && now < next_read_) return absl::OkStatus();
  next_read_ = now + std::chrono::seconds(1);

  gnutls_certificate_credentials_t credentials = nullptr;
  int result = gnutls_certificate_allocate_credentials(&credentials);
  if (result < 0) return Error(v1::OVERLOADED, gnutls_strerror(result));
  const Credentials reloaded(credentials, gnutls_certificate_free_credentials);
  result = gnutls_certificate_set_x509_key_file(credentials, files_.certificate.c_str(),
                                                files_.key.c_str(), GNUTLS_X509_FMT_PEM);
  if (result >= 0 && !files_.client_ca.empty()) {
    result = gnutls_certificate_set_x509_trust_file(credentials, files_.client_ca.c_str(),
                                                    GNUTLS_X509_FMT_PEM);
  }
  if (result < 0) {
    return Error(v1::INVALID_REQUEST,
                 "cannot use the TLS files for HTTP: ", gnutls_strerror(result));
  }
  credentials_ = reloaded;
  return absl::OkStatus();
}

Certificates::Credentials Certificates::ConfigureSession(gnutls_session_t session) {
  if (const absl::Status read = Refresh(); !read.ok()) {
    Log(LogLevel::kWarning, FromAbsl(read.message()));
  }
  const std::lock_guard lock(mutex_);
  gnutls_credentials_set(session, GNUTLS_CRD_CERTIFICATE, credentials_.get());
  if (!files_.client_ca.empty()) {
    static char purpose[] = GNUTLS_KP_TLS_WWW_CLIENT;
    static gnutls_typed_vdata_st client_purpose{GNUTLS_DT_KEY_PURPOSE_OID,
                                                reinterpret_cast<unsigned char*>(purpose), 0};
    gnutls_certificate_server_set_request(session, GNUTLS_CERT_REQUIRE);
    gnutls_session_set_verify_cert2(session, &client_purpose, 1, 0);
  }
  return credentials_;
}

}  // namespace facespace
