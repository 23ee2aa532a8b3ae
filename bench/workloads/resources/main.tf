variable "zones" {
  type = list(string)
}

variable "volumes" {
  type = map(object({
    zone = string
    size = number
    iops = number
  }))
}

resource "terraform_data" "volume" {
  for_each = var.volumes

  input = {
    name = "vol-${each.key}"
    zone = each.value.zone
    size = each.value.size
  }

  lifecycle {
    precondition {
      condition     = contains(var.zones, each.value.zone)
      error_message = "${each.key} is in a zone that is not in use."
    }

    precondition {
      condition     = each.value.iops <= each.value.size * 50
      error_message = "${each.key} asks for more than 50 IOPS a GB."
    }

    postcondition {
      condition     = length(self.input.name) <= 63
      error_message = "The name of ${each.key} is too long."
    }
  }
}
