variable "now" {
  type = string
}

variable "windows" {
  type = list(object({
    host     = string
    start    = string
    duration = string
    cron     = string
  }))

  validation {
    condition     = alltrue([for window in var.windows : timecmp(timeadd(window.start, window.duration), var.now) > 0])
    error_message = "A window is already over."
  }

  validation {
    condition     = alltrue([for window in var.windows : formatdate("YYYY", window.start) == formatdate("YYYY", var.now)])
    error_message = "Windows are planned for this year only."
  }

  validation {
    condition = alltrue([
      for window in var.windows :
      tonumber(regex("^(?P<minute>\\d+) (?P<hour>\\d+) \\* \\* [0-6]$", window.cron).hour) < 6
    ])
    error_message = "Jobs run before six in the morning."
  }
}

locals {
  crontab = <<-EOT
    %{for index, window in var.windows~}
    ${window.cron} patch --id ${format("%06d", index)} ${window.host}%{if window.duration != "1h"} --for ${window.duration}%{endif}
    %{endfor~}
  EOT
}

output "checksum" {
  value = sha256(local.crontab)
}
