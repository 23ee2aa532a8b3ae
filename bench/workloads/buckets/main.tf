variable "buckets" {
  type = map(object({
    class      = optional(string, "STANDARD")
    versioning = optional(bool, false)
    labels     = optional(map(string), {})
    encryption = optional(object({
      key           = optional(string)
      rotation_days = optional(number, 90)
    }), {})
    retention = optional(object({
      days   = number
      locked = optional(bool, false)
    }))
    website = optional(object({
      index = optional(string, "index.html")
      cors = optional(list(object({
        origins = list(string)
        methods = optional(set(string), ["GET", "HEAD"])
        max_age = optional(number, 3600)
      })), [])
    }))
    lifecycle_rules = optional(map(object({
      action = object({
        type  = string
        class = optional(string)
      })
      when = optional(object({
        age      = optional(number)
        versions = optional(number)
        prefixes = optional(list(string), [])
      }), {})
    })), {})
  }))

  validation {
    condition     = alltrue([for bucket in var.buckets : contains(["STANDARD", "NEARLINE", "ARCHIVE"], bucket.class)])
    error_message = "class must be STANDARD, NEARLINE or ARCHIVE."
  }

  validation {
    condition     = alltrue([for bucket in var.buckets : bucket.retention == null || !bucket.versioning])
    error_message = "A bucket has retention or versioning, not both."
  }

  validation {
    condition     = alltrue([for bucket in var.buckets : try(bucket.retention.days, 0) <= 3650 && bucket.encryption.rotation_days >= 30])
    error_message = "Keep objects for ten years at most, and keys for 30 days at least."
  }

  validation {
    condition = alltrue(flatten([
      for bucket in var.buckets : [
        for cors in try(bucket.website.cors, []) : length(setsubtract(cors.methods, ["GET", "HEAD", "PUT"])) == 0
      ]
    ]))
    error_message = "CORS allows only GET, HEAD and PUT."
  }

  validation {
    condition = alltrue(flatten([
      for bucket in var.buckets : [
        for rule in values(bucket.lifecycle_rules) :
        (rule.action.type != "Move" || rule.action.class != null) && coalesce(rule.when.age, rule.when.versions, 0) > 0
      ]
    ]))
    error_message = "A lifecycle rule needs an age or a number of versions, and a move needs a class."
  }
}
